package shop

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
)

const patience, pollEvery = 45 * time.Second, 20 * time.Millisecond

// A shop is one running process, with a client that is signed in as its owner.
type shop struct {
	t         *testing.T
	url, data string
	process   *exec.Cmd
	owner     *http.Client
}

func openShop(t *testing.T) *shop {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	s := &shop{t: t, url: "http://127.0.0.1:0", data: t.TempDir(), owner: &http.Client{Jar: jar, Timeout: patience}}
	t.Cleanup(func() {
		s.kill()
		if t.Failed() {
			t.Log(s.file("output"))
		}
	})
	s.start()
	return s
}

// start keeps the port and the data of any earlier process, and adds to its output.
func (s *shop) start() {
	output, err := os.OpenFile(filepath.Join(s.data, "output"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(s.t, err)
	defer output.Close()
	const greeting = `open at (\S+)\n`
	earlier := len(s.printed(greeting))
	s.process = exec.Command(os.Args[0], "-addr", strings.TrimPrefix(s.url, "http://"), "-data", s.data, "-step-delay", "0s")
	s.process.Env = append(os.Environ(), asShop+"=1")
	s.process.Stdout, s.process.Stderr = output, output
	require.NoError(s.t, s.process.Start())
	s.url = s.awaitPrinted(greeting, earlier)
	s.must("POST", "/session", `{"password":"`+s.file("password")+`"}`)
}

func (s *shop) kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill() // fails only if it has ended already
		_ = s.process.Wait()
	}
	s.owner.CloseIdleConnections()
}

func (s *shop) file(name string) string {
	content, err := os.ReadFile(filepath.Join(s.data, name))
	require.NoError(s.t, err)
	return strings.TrimSpace(string(content))
}

// printed returns the pattern's group from each place in the output that matches it.
func (s *shop) printed(pattern string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(s.file("output")+"\n", -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func (s *shop) awaitPrinted(pattern string, index int) string {
	s.await("output like "+pattern, func() bool { return len(s.printed(pattern)) > index })
	return s.printed(pattern)[index]
}

// stepsSent lists the product of each step that has reached the business API.
func (s *shop) stepsSent() []string { return s.printed(`a step arrived .*path=/api/products/?(\S*)`) }

func (s *shop) await(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(pollEvery) {
		require.True(s.t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// do takes headers as name, value, name, value.
func (s *shop) do(method, path, body string, headers ...string) (status int, answer []byte) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.owner.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, answer
}

func (s *shop) must(method, path, body string, headers ...string) []byte {
	status, answer := s.do(method, path, body, headers...)
	require.Equal(s.t, http.StatusOK, status, "%s %s: %s", method, path, answer)
	return answer
}

func get[T any](s *shop, path string) (value T) {
	require.NoError(s.t, json.Unmarshal(s.must("GET", path, ""), &value))
	return value
}

func (s *shop) products() []catalog.Product { return get[[]catalog.Product](s, "/api/products") }

func (s *shop) product(id string) catalog.Product {
	return get[catalog.Product](s, "/api/products/"+id)
}

func (s *shop) prices() (prices []catalog.Cents) {
	for _, product := range s.products() {
		prices = append(prices, product.Price)
	}
	return prices
}

func (s *shop) editByHand(id, fields string) {
	s.must("PATCH", "/api/products/"+id, fields, "If-Match", s.product(id).ETag)
}
