package clients

import (
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

func (l line) card(jwks string) (*a2a.AgentCard, error) {
	resolver := agentcard.NewResolver(nil)
	resolver.Verifier = a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: a2acrypto.NewJWKSKeyResolver(nil, []string{l.URL + jwks})})
	return resolver.Resolve(l.t.Context(), l.URL)
}

func TestTheA2ASDKVerifiesTheCardCallsAndIsShutOut(t *testing.T) {
	t.Parallel()
	l := start(t)
	_, err := l.card("/another-key.json")
	require.Error(t, err, "the card is checked")
	card, err := l.card("/.well-known/playbakk/receipt-key.json")
	require.NoError(t, err)

	config, token := l.signIn(oauth2.SetAuthURLParam("resource", l.URL+a2aPath))
	token, err = l.refresh(config, token)
	require.NoError(t, err)
	credentials := a2aclient.NewInMemoryCredentialsStore()
	credentials.Set("session", "oauth2", a2aclient.AuthCredential(token.AccessToken))
	ctx := a2aclient.AttachSessionID(t.Context(), "session")
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithCallInterceptors(&a2aclient.AuthInterceptor{Service: credentials}))
	require.NoError(t, err)

	urgent := a2a.NewDataPart(map[string]any{"skill": "urgent_patch_through", "args": map[string]string{"reason": "Fire"}})
	result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, urgent)})
	require.NoError(t, err)
	task := result.(*a2a.Task)
	assert.Equal(t, a2a.TaskStateInputRequired, task.Status.State)
	assert.Equal(t, "verified oauth:"+config.ClientID, l.caller(task.Metadata["receipts"].([]any)[0].(string)))

	_, err = client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: task.ID})
	assert.ErrorIs(t, err, a2a.ErrTaskNotFound, "without the session it is anonymous")
	listed, err := client.ListTasks(ctx, &a2a.ListTasksRequest{})
	require.NoError(t, err)
	assert.Len(t, listed.Tasks, 1)
	task, err = client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: task.ID})
	require.NoError(t, err)
	assert.Equal(t, a2a.TaskStateCanceled, task.Status.State)

	l.revokeOnlyGrant()
	_, err = client.GetTask(ctx, &a2a.GetTaskRequest{ID: task.ID})
	assert.ErrorContains(t, err, "401")
}
