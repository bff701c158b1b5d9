package oauth_test

import (
	"context"
	"fmt"
	"net/url"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	ctx, store := context.Background(), memory.New()
	key, _ := receipts.GenerateKey(nil)
	chain, _ := receipts.Open(ctx, receipts.Config{Store: store, Key: key})
	server, _ := oauth.New(oauth.Config{Store: store, Chain: chain, Origin: "https://line.example"})

	client, _ := server.Register(ctx, oauth.Registration{Name: "Scout", RedirectURIs: []string{callback}})
	consent, _ := server.Authorize(ctx, oauth.Authorization{
		ResponseType: "code", ClientID: client.ID, RedirectURI: callback, CodeChallenge: challenge, CodeChallengeMethod: "S256",
	})
	redirect, _ := server.Approve(ctx, "owner", consent.ID, "acme")
	answer, _ := url.Parse(redirect)
	tokens, _ := server.Exchange(ctx, oauth.TokenRequest{
		GrantType: oauth.AuthorizationCode, ClientID: client.ID, RedirectURI: callback, Code: answer.Query().Get("code"), CodeVerifier: verifier,
	})

	identity, err := server.Verify(ctx, tokens.AccessToken, "https://line.example/agentline/mcp")
	fmt.Println(identity.Name, identity.Vendor, err)
	// Output: Scout acme <nil>
}
