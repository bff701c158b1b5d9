package main

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"sync"
)

// shop stands for the service that you already have. It knows nothing of frontdesk.
type shop struct {
	mux      *http.ServeMux
	password string

	mu   sync.Mutex
	paid map[string]int // cents, by order
}

func newShop(password string) *shop {
	s := &shop{mux: http.NewServeMux(), password: password, paid: map[string]int{"A-17": 4200, "A-18": 999}}
	s.mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "Welcome to the shop.") })
	return s
}

func (s *shop) currentAdmin(r *http.Request) (name string, ok bool) {
	name, password, _ := r.BasicAuth()
	return name, name == "admin" && s.password != "" && subtle.ConstantTimeCompare([]byte(password), []byte(s.password)) == 1
}

func (s *shop) refund(order string) (cents int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cents, ok = s.paid[order]
	delete(s.paid, order)
	return cents, ok
}
