package durability

import (
	"net/url"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const (
	tokenPath = "/oauth/token"
	callback  = "http://127.0.0.1/callback" // never followed
)

var (
	asForm = []string{"Content-Type", "application/x-www-form-urlencoded"}

	// checkAvailability completes at once only for a verified caller.
	checkAvailability = toolCall("check_availability", `{"durationMin":30}`, "")
)

// authorization is a code that the owner has consented to.
type authorization struct{ clientID, form string }

type grant struct {
	ClientID     string
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
}

func (l line) authorize() authorization {
	parameter := func(location, name string) string {
		parsed, err := url.Parse(location)
		require.NoError(l.t, err)
		return parsed.Query().Get(name)
	}
	registered := l.Do("POST", "/oauth/register", `{"client_name":"Scout","redirect_uris":["`+callback+`"]}`)
	config := oauth2.Config{
		ClientID:    harness.Decode[struct{ ClientID string }](l.t, registered).ClientID,
		RedirectURL: callback, Endpoint: oauth2.Endpoint{AuthURL: "/oauth/authorize"},
	}
	verifier := oauth2.GenerateVerifier()
	request := parameter(l.Do("GET", config.AuthCodeURL("", oauth2.S256ChallengeOption(verifier)), "").Header.Get("Location"), "req")
	redirect := harness.Decode[struct{ Redirect string }](l.t, l.Owner("POST", "/consents/"+request+"/approve", `{"vendor":"acme"}`)).Redirect
	return authorization{config.ClientID, url.Values{
		"grant_type": {"authorization_code"}, "client_id": {config.ClientID}, "redirect_uri": {callback},
		"code": {parameter(redirect, "code")}, "code_verifier": {verifier},
	}.Encode()}
}

func (a authorization) redeem(l line) grant {
	g := harness.Decode[grant](l.t, l.Do("POST", tokenPath, a.form, asForm...))
	g.ClientID = a.clientID
	return g
}

func (g grant) bearer() []string { return []string{"Authorization", "Bearer " + g.AccessToken} }

func (g grant) refreshForm() string {
	return url.Values{"grant_type": {"refresh_token"}, "client_id": {g.ClientID}, "refresh_token": {g.RefreshToken}}.Encode()
}
