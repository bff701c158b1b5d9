package waypointhttp

import (
	"errors"
	"net/http"
	"reflect"
	"time"
)

// writePatience is how long a reader may leave a write waiting before it is dropped.
const writePatience = 10 * time.Second

// streamWriter flushes each write, and replaces the server's deadlines, which are for
// whole requests, with one for each write.
type streamWriter struct{ w http.ResponseWriter }

func newStreamWriter(w http.ResponseWriter) streamWriter {
	s := streamWriter{w}
	_ = s.control(func(c *http.ResponseController) error { return c.SetReadDeadline(time.Time{}) }) // failing that, the client reconnects
	return s
}

func (s streamWriter) send(data []byte) error {
	s.setDeadline(time.Now().Add(writePatience))
	// HTTP/2 resets a stream whose deadline passes, even while it is idle.
	defer s.setDeadline(time.Time{})
	if _, err := s.w.Write(data); err != nil {
		return err
	}
	if s.w.Header().Get("Content-Encoding") != "" {
		return http.NewResponseController(s.w).Flush() // flushing below a compressor would send nothing
	}
	return s.control((*http.ResponseController).Flush)
}

func (s streamWriter) setDeadline(deadline time.Time) {
	_ = s.control(func(c *http.ResponseController) error { return c.SetWriteDeadline(deadline) })
}

// control does something to the outermost layer of middleware that can do it.
func (s streamWriter) control(do func(*http.ResponseController) error) (err error) {
	for w := s.w; w != nil; w = wrappedBy(w) {
		if err = do(http.NewResponseController(w)); !errors.Is(err, http.ErrNotSupported) {
			break
		}
	}
	return err
}

// wrappedBy returns the writer inside w, or nil. Much middleware embeds it and has no
// Unwrap, which would otherwise put an end to every stream.
func wrappedBy(w http.ResponseWriter) http.ResponseWriter {
	if wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter }); ok {
		return wrapper.Unwrap()
	}
	wrapper := reflect.Indirect(reflect.ValueOf(w))
	if wrapper.Kind() != reflect.Struct {
		return nil
	}
	field := wrapper.FieldByName("ResponseWriter")
	if !field.IsValid() || !field.CanInterface() {
		return nil
	}
	inner, _ := field.Interface().(http.ResponseWriter)
	return inner
}
