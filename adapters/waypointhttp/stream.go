package waypointhttp

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/waypoint"
)

// recheckEvery is how often a stream's sign-in and agreement are checked again.
const recheckEvery = time.Minute

// transport is one way to put frames on the wire.
type transport struct {
	contentType string
	keepAlive   string
	encode      func(out []byte, frames []jsontext.Value) []byte
}

var transports = map[string]transport{
	"text/event-stream":    {"text/event-stream", ":\n\n", eachFrame("data: ", "\n\n")},
	"application/x-ndjson": {"application/x-ndjson", "\n", eachFrame("", "\n")},
	"text/plain":           {"text/plain", "\n", func(out []byte, _ []jsontext.Value) []byte { return append(out, "changed\n"...) }},
}

func eachFrame(before, after string) func([]byte, []jsontext.Value) []byte {
	return func(out []byte, frames []jsontext.Value) []byte {
		for _, frame := range frames {
			out = append(append(append(out, before...), frame...), after...)
		}
		return out
	}
}

// pickTransport returns the one that Accept likes best, the first on a tie. A client
// that likes JSON better, as many do by default, has not asked for a stream.
func pickTransport(accept []string) (best transport, ok bool) {
	bestQuality := 0.0
	for item := range strings.SplitSeq(strings.Join(accept, ","), ",") {
		name, parameters, _ := mime.ParseMediaType(item)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		if t, streams := transports[name]; (streams || name == "application/json") && quality > bestQuality {
			best, ok, bestQuality = t, streams, quality
		}
	}
	return best, ok
}

func (h *Handler) stream(c *call) error {
	if err := c.checkAgreement(true); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(c.Context())
	defer cancel()
	defer context.AfterFunc(h.closed, cancel)()
	stream, err := c.session.Stream(ctx, c.id())
	if err != nil {
		return err
	}
	defer stream.Close()
	frames, err := stream.Next(nil)
	if err != nil {
		return err
	}
	t, streams := pickTransport(c.Header.Values("Accept"))
	if !streams || c.Method == http.MethodHead {
		return answer(c, frames[0], nil)
	}

	header := c.w.Header()
	header.Set("Content-Type", t.contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Accel-Buffering", "no") // nginx would hold frames back
	out := newStreamWriter(c.w)
	checked := time.Now()
	keepAlive := time.NewTicker(min(h.config.KeepAlive, recheckEvery))
	defer keepAlive.Stop()
	for ; err == nil; frames, err = stream.Next(keepAlive.C) {
		if time.Since(checked) >= recheckEvery {
			if checked = time.Now(); !h.stillAllowed(c, stream) {
				break
			}
		}
		data := []byte(t.keepAlive)
		if len(frames) > 0 {
			data = t.encode(nil, frames)
		}
		if err := out.send(data); err != nil {
			if errors.Is(err, http.ErrNotSupported) {
				h.config.Logger.ErrorContext(ctx, "waypoint: a stream cannot be flushed; middleware that buffers or compresses it needs a Flush method")
			}
			break
		}
	}
	return nil
}

func (h *Handler) stillAllowed(c *call, stream *waypoint.Stream) bool {
	principal, ok := h.config.User(c.Request)
	return ok && principal == c.principal && stream.CheckAgreement() == nil
}
