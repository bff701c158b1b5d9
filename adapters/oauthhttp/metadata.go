package oauthhttp

import (
	"net/http"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/linepath"
)

const (
	serverMetadataPath = "/.well-known/oauth-authorization-server"

	publicClient = "none" // the only way that clients authenticate
)

var (
	grantTypes    = []string{oauth.AuthorizationCode, oauth.RefreshToken}
	responseTypes = []string{"code"}
)

// serverMetadata follows RFC 8414.
type serverMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	ResponseTypes         []string `json:"response_types_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	TokenAuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	RevocationAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
	Scopes                []string `json:"scopes_supported"`

	// Some clients abort on an iss that they were not told to expect.
	IssuerInResponse bool `json:"authorization_response_iss_parameter_supported"`
}

// resourceMetadata follows RFC 9728.
type resourceMetadata struct {
	Resource             string   `json:"resource"`
	AuthorizationServers []string `json:"authorization_servers"`
	BearerMethods        []string `json:"bearer_methods_supported"`
	Scopes               []string `json:"scopes_supported"`
	Name                 string   `json:"resource_name"`
}

func (h *handler) metadata() adapters.Handler {
	issuer, router := h.OAuth.Issuer(), &httpx.Router{}
	router.Handle("GET "+serverMetadataPath, document(serverMetadata{
		Issuer:                issuer,
		AuthorizationEndpoint: issuer + authorizePath,
		TokenEndpoint:         issuer + tokenPath,
		RegistrationEndpoint:  issuer + registerPath,
		RevocationEndpoint:    issuer + revokePath,
		ResponseTypes:         responseTypes,
		GrantTypes:            grantTypes,
		ChallengeMethods:      []string{"S256"},
		TokenAuthMethods:      []string{publicClient},
		RevocationAuthMethods: []string{publicClient},
		Scopes:                []string{oauth.Scope},
		IssuerInResponse:      true,
	}))
	for suffix, endpoint := range map[string]string{"": linepath.MCP, linepath.MCP: linepath.MCP, linepath.A2A: linepath.A2A} {
		router.Handle("GET "+linepath.ResourceMetadata+suffix, document(resourceMetadata{
			Resource:             issuer + endpoint,
			AuthorizationServers: []string{issuer},
			BearerMethods:        []string{"header"},
			Scopes:               []string{oauth.Scope},
			Name:                 h.Name,
		}))
	}
	return router
}

func document[T any](content T) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=300")
		httpx.WriteJSON(w, http.StatusOK, content)
	}
}
