package lineclient_test

import (
	"context"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
)

const callback = "http://127.0.0.1/callback"

func TestSignedRequests(t *testing.T) {
	for _, signer := range []*lineclient.Signer{{}, {ID: "acme-1"}, {LineScheme: true}, {ID: "acme-1", LineScheme: true}} {
		w := newWorld(t)
		signer.Key = newKey(t)
		client := w.dial(lineclient.Config{Signer: signer})
		assert.Equal(t, agentline.Declared, w.send(client, "leave_message", hello).Tier)

		_, err := w.desk.Keys.Trust(t.Context(), "ada", signed.Key{ID: "acme-1", JWK: signer.JWK()})
		require.NoError(t, err)
		var tasks []string
		for range 2 { // the same request in the same second is no replay
			task, err := client.Send(t.Context(), lineclient.Request{Skill: "leave_message", Args: hello, MessageID: "m"})
			require.NoError(t, err)
			assert.Equal(t, agentline.Verified, task.Tier)
			tasks = append(tasks, task.ID)
		}
		assert.Equal(t, tasks[0], tasks[1])
	}
}

func TestOneRefreshServesManyCalls(t *testing.T) {
	w := newWorld(t)
	var saved lineclient.Session
	config := lineclient.Config{SaveSession: func(session lineclient.Session) error { saved = session; return nil }}
	client := w.dial(config)
	require.NoError(t, client.SignIn(t.Context(), callback, w.consent))

	callAtOnce := func() {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() {
				task, err := client.Call(t.Context(), "leave_message", hello)
				assert.NoError(t, err)
				assert.Equal(t, agentline.Verified, task.Tier)
			})
		}
		callers.Wait()
	}
	callAtOnce()
	assert.Equal(t, 1, w.count("/oauth/token"))
	w.clock.Advance(time.Hour)
	callAtOnce()
	assert.Equal(t, 2, w.count("/oauth/token"), "at expiry")

	config.Session = saved
	client = w.dial(config)
	require.NoError(t, w.desk.OAuth.Revoke(t.Context(), saved.AccessToken))
	callAtOnce()
	assert.Equal(t, 3, w.count("/oauth/token"), "on a 401, from a saved session")

	require.NoError(t, w.desk.OAuth.Revoke(t.Context(), saved.RefreshToken))
	_, err := client.Call(t.Context(), "leave_message", hello)
	assert.ErrorIs(t, err, lineclient.ErrSignedOut)

	config.Session.TokenURL = "https://other.example/oauth/token"
	_, err = w.dial(config).Call(t.Context(), "leave_message", hello)
	assert.ErrorContains(t, err, "another line")
}

func TestClientsShareASavedSession(t *testing.T) {
	w := newWorld(t)
	var saved lineclient.Session
	config := lineclient.Config{
		SaveSession: func(session lineclient.Session) error { saved = session; return nil },
		LockSession: func(context.Context) (lineclient.Session, func(), error) { return saved, func() {}, nil },
	}
	one := w.dial(config)
	require.NoError(t, one.SignIn(t.Context(), callback, w.consent))
	config.Session = saved
	other := w.dial(config)
	for _, clients := range [][]*lineclient.Client{{one, other}, {one}, {other, one}} {
		w.clock.Advance(2 * time.Hour)
		for _, client := range clients {
			assert.Equal(t, agentline.Verified, w.send(client, "leave_message", hello).Tier)
		}
	}
	assert.Equal(t, 1+3, w.count("/oauth/token"))

	saved = lineclient.Session{}
	w.clock.Advance(2 * time.Hour)
	for range 2 {
		_, err := one.Call(t.Context(), "leave_message", hello)
		assert.ErrorIs(t, err, lineclient.ErrSignedOut)
	}
}

func TestAWrongRedirectSpendsNoCode(t *testing.T) {
	w := newWorld(t)
	for member, cause := range map[string]string{"state": "another sign-in", "iss": "another authorization server", "error": "refused"} {
		err := w.dial(lineclient.Config{}).SignIn(t.Context(), callback, func(ctx context.Context, authURL string) (url.Values, error) {
			back, err := w.consent(ctx, authURL)
			back.Set(member, "x")
			return back, err
		})
		assert.ErrorContains(t, err, cause)
	}
	assert.Zero(t, w.count("/oauth/token"))
}
