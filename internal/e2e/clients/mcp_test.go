package clients

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

func TestTheMCPSDKSignsInRefreshesAndIsShutOut(t *testing.T) {
	t.Parallel()
	l := start(t, "--require-auth")
	var clientID string
	var first *oauth2.Token
	var tokens oauth2.TokenSource
	ownerDeclines := errors.New("the owner will not consent again")
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Go SDK", RedirectURIs: []string{callback}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			if clientID != "" {
				return nil, ownerDeclines
			}
			clientID = l.query(args.URL).Get("client_id")
			answer := l.consent(args.URL)
			return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
		},
		// The client believes that the first token's hour is over, and so refreshes.
		NewTokenSource: func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			first, token.Expiry = token, time.Unix(1, 0)
			tokens = config.TokenSource(t.Context(), token)
			return tokens, nil
		},
	})
	require.NoError(t, err)
	client := mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: l.URL + mcpPath, OAuthHandler: handler}, nil)
	require.NoError(t, err)
	defer session.Close()

	tools, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(tools.Tools), 5)
	ask := &mcp.CallToolParams{Name: "check_availability", Arguments: map[string]int{"durationMin": 30}}
	result, err := session.CallTool(t.Context(), ask)
	require.NoError(t, err)
	content := result.StructuredContent.(map[string]any)
	assert.Equal(t, "completed", content["state"])
	assert.Equal(t, "verified oauth:"+clientID, l.caller(content["receipts"].([]any)[0].(string)))
	current, err := tokens.Token()
	require.NoError(t, err)
	assert.NotEqual(t, first.RefreshToken, current.RefreshToken)

	l.revokeOnlyGrant()
	_, err = session.CallTool(t.Context(), ask)
	assert.ErrorContains(t, err, ownerDeclines.Error())
}

func TestTheMCPSDKWaitsForTheOwnerWithoutSigningIn(t *testing.T) {
	t.Parallel()
	l := start(t)
	client := mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: l.URL + mcpPath}, nil)
	require.NoError(t, err)
	defer session.Close()
	call := func(name string, args map[string]any) map[string]any {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
		require.NoError(t, err)
		require.False(t, result.IsError, result.Content)
		return result.StructuredContent.(map[string]any)
	}

	task := call("check_availability", map[string]any{"durationMin": 30})
	assert.Equal(t, "working", task["state"])
	assert.Equal(t, "declared go-sdk", l.caller(task["receipts"].([]any)[0].(string)))
	l.Owner("POST", "/tasks/"+task["taskId"].(string)+"/approve", "")
	assert.Equal(t, "completed", call("get_task", map[string]any{"taskId": task["taskId"]})["state"])
}
