// Package feedbackclient calls any server of the AgentFeedback API 1.0. Start with
// [New]. A server's refusal comes back as a *feedback.Error.
package feedbackclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/buildinfo"
)

const (
	maxAnswerBytes = 64 << 20

	// callTimeout outlasts the wait of a large body in a server's queue.
	callTimeout = 5 * time.Minute
)

// Config sets up a [Client].
type Config struct {
	URL       string // the server's, with its path prefix if it has one
	Key       string
	Transport http.RoundTripper // nil is http.DefaultTransport
}

// Client is safe for concurrent use. It follows no redirect, which could carry
// the key to another host.
type Client struct {
	base, key string
	http      http.Client
}

// New returns a client.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("the inbox's URL must look like https://feedback.example, with a path if it has a prefix")
	}
	return &Client{base: strings.TrimRight(config.URL, "/") + "/api/v1", key: strings.TrimSpace(config.Key), http: http.Client{
		Transport:     config.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Submit files a report, which is any JSON object. It is safe to repeat.
func (c *Client) Submit(ctx context.Context, report []byte) (submitted feedback.Submitted, err error) {
	status, err := call(ctx, c, request{method: http.MethodPost, path: "/submissions", body: report}, &submitted)
	if err == nil && submitted.Submission.ID < 1 {
		err = errors.New("the answer names no submission; is this a feedback inbox?")
	}
	submitted.Created = status == http.StatusCreated
	return submitted, err
}

// List returns a page of submissions. The filter's Cluster is no part of the API.
func (c *Client) List(ctx context.Context, query feedback.Query) (page feedback.Page, err error) {
	if query.Cluster != 0 {
		return page, errors.New("a cluster cannot be listed over HTTP")
	}
	_, err = call(ctx, c, request{method: http.MethodGet, path: "/submissions", query: listParameters(query)}, &page)
	return page, err
}

// MarkAll marks or reopens up to feedback.MaxMarkIDs submissions.
func (c *Client) MarkAll(ctx context.Context, ids []int64, mark feedback.Mark) (marked feedback.Marked, err error) {
	body, err := json.Marshal(struct {
		IDs         []int64 `json:"ids"`
		Processed   bool    `json:"processed"`
		Verdict     *string `json:"verdict,omitzero"`
		Resolution  *string `json:"resolution,omitzero"`
		Ref         *string `json:"ref,omitzero"`
		ProcessedBy *string `json:"processed_by,omitzero"`
	}{ids, !mark.Reopen, mark.Verdict, mark.Resolution, mark.Ref, mark.ProcessedBy})
	if err == nil {
		_, err = call(ctx, c, request{method: http.MethodPost, path: "/submissions/processed", body: body}, &marked)
	}
	return marked, err
}

type request struct {
	method, path string
	query        parameters
	body         []byte
	contentType  string // empty is JSON
}

func call[T any](ctx context.Context, c *Client, r request, answer *T) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	response, err := c.send(ctx, r)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	err = json.UnmarshalRead(http.MaxBytesReader(nil, response.Body, maxAnswerBytes), answer)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return 0, fmt.Errorf("the answer is over the limit of %d bytes; ask for fewer records", maxAnswerBytes)
	}
	if err != nil {
		return 0, fmt.Errorf("the answer is not the API's; is this a feedback inbox? (%w)", err)
	}
	return response.StatusCode, nil
}

// send returns a response only if it is a success.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	sent, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	sent.URL.RawQuery = url.Values(r.query).Encode()
	sent.Header.Set("Authorization", "Bearer "+c.key)
	sent.Header.Set("User-Agent", "frontdesk/"+buildinfo.Version)
	if r.body != nil {
		sent.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	}
	response, err := c.http.Do(sent)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	var refusal feedback.Error
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &refusal) == nil && refusal.Message != "" {
		return nil, &refusal
	}
	if elsewhere := response.Header.Get("Location"); elsewhere != "" {
		return nil, fmt.Errorf("the server redirects to %.200q, and the key is not sent on; use the inbox's own URL", elsewhere)
	}
	return nil, fmt.Errorf("%s answered with status %d", sent.URL.Redacted(), response.StatusCode)
}
