// Package outbound makes requests to URLs that the owner configured. Such a URL
// is often a secret, so no error repeats more of it than its host.
package outbound

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/frontdesk/frontdesk/internal/buildinfo"
)

// ParseURL reads an http or https URL.
func ParseURL(text string) (*url.URL, error) {
	target, err := url.Parse(text)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, errors.New("the URL must be a valid one that begins with https:// or http://")
	}
	return target, nil
}

// Do sends a request. A nil client is http.DefaultClient.
func Do(client *http.Client, request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "frontdesk/"+buildinfo.Version)
	response, err := cmp.Or(client, http.DefaultClient).Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return response, err
}

// PostJSON sends body, and fails unless the answer is 2xx. It follows no
// redirect, which would turn the request into a GET that seems to succeed.
func PostJSON(ctx context.Context, client *http.Client, target *url.URL, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	direct := *cmp.Or(client, http.DefaultClient)
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := Do(&direct, request)
	if err != nil {
		return fmt.Errorf("posting to %s: %w", target.Host, err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered with status %d", target.Host, response.StatusCode)
	}
	return nil
}
