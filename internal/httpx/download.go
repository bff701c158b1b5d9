package httpx

import (
	"net/http"
	"time"
)

// stallLimit is how long a reader may take nothing before it is cut off.
const stallLimit = 30 * time.Second

// Download writes a body of any length. It outlasts the server's WriteTimeout
// for as long as the reader keeps reading.
type Download struct {
	w       http.ResponseWriter
	started bool
}

// NewDownload returns a Download to w.
func NewDownload(w http.ResponseWriter) *Download { return &Download{w: w} }

func (d *Download) Write(chunk []byte) (int, error) {
	d.started = true
	// Middleware may hide the connection; the server's own timeout then applies.
	_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(stallLimit))
	return d.w.Write(chunk)
}

// Started reports whether it is too late to answer with an error.
func (d *Download) Started() bool { return d.started }
