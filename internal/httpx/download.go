package httpx

import (
	"net/http"
	"slices"
	"time"
)

// A reader that takes less than stepBytes within stallLimit is cut off.
const (
	stepBytes  = 64 << 10
	stallLimit = 30 * time.Second
)

// Download writes a body of any length. It outlasts the server's WriteTimeout
// for as long as the reader keeps reading.
type Download struct {
	w       http.ResponseWriter
	started bool
}

// NewDownload returns a Download to w.
func NewDownload(w http.ResponseWriter) *Download { return &Download{w: w} }

func (d *Download) Write(data []byte) (written int, err error) {
	d.started = true
	for step := range slices.Chunk(data, stepBytes) {
		// Middleware may hide the connection; the server's own timeout then applies.
		_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(stallLimit))
		n, err := d.w.Write(step)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// Started reports whether it is too late to answer with an error.
func (d *Download) Started() bool { return d.started }
