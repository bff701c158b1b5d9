package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
)

// site is a desk with every part, served in this process.
type site struct {
	*frontdesk.Desk
	ctx     context.Context
	config  frontdesk.Config
	open    opener
	close   func()
	text    corpus
	command string // the frontdesk program
	dir     string

	operator ed25519.PrivateKey
	token    string
	serial   atomic.Int64
	stored   int
}

func newSite(open opener, text corpus, command, dir string) (*site, error) {
	store, shut, err := open()
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	s := &site{ctx: context.Background(), open: open, text: text, command: command, dir: dir, close: func() { server.Close(); _ = shut() }}
	s.config = frontdesk.Config{
		Store: store, Origin: server.URL, AgentRate: frontdesk.Unlimited, PublicRate: frontdesk.Unlimited,
		Owner:    func(*http.Request) (string, bool) { return "owner", true },
		Builtins: &agentline.Builtins{},
		Skills: []agentline.Skill{agentline.NewSkill("echo", "", agentline.Allow,
			func(_ context.Context, _ agentline.Call, args note) (note, error) { return args, nil }, agentline.OpenToAnonymous(agentline.StepUp))},
		Feedback: &frontdesk.FeedbackConfig{AdminKey: feedbackKey},
		Waypoint: &frontdesk.WaypointConfig{Host: catalogue()},
	}
	if s.config.Key, err = receipts.GenerateKey(nil); err != nil {
		return nil, err
	}
	if s.Desk, err = frontdesk.New(s.config); err != nil {
		return nil, err
	}
	return s, errors.Join(s.Mount(mux), s.trustOperator(), s.signIn())
}

type note struct {
	Text string `json:"text"`
}

// catalogue is an application whose every row exists and takes every change.
func catalogue() waypoint.Config {
	return waypoint.Config{
		Manifest: []waypoint.Operation{{
			ID: "reprice", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/items/{id}", Resource: "items", Permission: "write",
			Fields: map[string]waypoint.Tier{"price": waypoint.Low}, Undo: waypoint.UndoCompareAndSet,
		}},
		Permit: func(context.Context, string, string) (bool, error) { return true, nil },
		Rows: func(_ context.Context, _, _ string, ids []string) (waypoint.Rows, error) {
			rows := waypoint.Rows{Values: map[string]waypoint.Values{}, Versions: map[string]string{}}
			for _, id := range ids {
				rows.Values[id], rows.Versions[id] = waypoint.Values{"price": []byte("1")}, "v1"
			}
			return rows, nil
		},
		Send: func(context.Context, string, waypoint.Request) (waypoint.Response, error) {
			return waypoint.Response{Status: http.StatusOK, Header: http.Header{"Etag": {"v2"}}}, nil
		},
	}
}

func (s *site) trustOperator() error {
	public, private, err := ed25519.GenerateKey(nil)
	if s.operator = private; err == nil {
		_, err = s.Keys.Trust(s.ctx, "owner", signed.Key{ID: "operator", JWK: receipts.NewJWK(public)})
	}
	return err
}

func (s *site) signIn() error {
	const callback = "https://agent.example/callback"
	verifier := oauth2.GenerateVerifier()
	client, registerErr := s.OAuth.Register(s.ctx, oauth.Registration{RedirectURIs: []string{callback}})
	consent, authorizeErr := s.OAuth.Authorize(s.ctx, oauth.Authorization{
		ResponseType: "code", ClientID: client.ID, RedirectURI: callback, CodeChallengeMethod: "S256", CodeChallenge: oauth2.S256ChallengeFromVerifier(verifier),
	})
	redirect, approveErr := s.OAuth.Approve(s.ctx, "owner", consent.ID, "")
	back, parseErr := url.Parse(redirect)
	if err := errors.Join(registerErr, authorizeErr, approveErr, parseErr); err != nil {
		return err
	}
	tokens, err := s.OAuth.Exchange(s.ctx, oauth.TokenRequest{
		GrantType: oauth.AuthorizationCode, ClientID: client.ID, Code: back.Query().Get("code"), RedirectURI: callback, CodeVerifier: verifier,
	})
	s.token = tokens.AccessToken
	return err
}

// next numbers requests, far above the reports that are imported.
func (s *site) next() int { return roundStride + int(s.serial.Add(1)) }

// grow adds messages, with their tasks and receipts, and as many reports.
func (s *site) grow(to int) error {
	var callers errgroup.Group
	callers.SetLimit(64)
	for range to - s.stored {
		callers.Go(func() error {
			_, err := s.Line.Call(s.ctx, agentline.Request{Skill: agentline.LeaveMessage, Args: []byte(`{"text":"Please call back."}`)})
			return err
		})
	}
	err := callers.Wait()
	for ; err == nil && s.stored < to; s.stored = min(s.stored+importBatch, to) {
		_, err = s.Feedback.Import(s.ctx, s.text.export(s.stored+1, min(s.stored+importBatch, to), to))
	}
	return errors.Join(err, s.Sweep(s.ctx))
}

// send takes headers as names and values in turn, and requires want in the answer.
func (s *site) send(want, method, path string, body []byte, headers ...string) ([]byte, error) {
	request, err := http.NewRequest(method, s.config.Origin+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("X-Api-Key", feedbackKey)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %.300s", response.Status, answer)
	}
	return answer, expecting(want)(answer, err)
}
