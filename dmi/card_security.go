package dmi

import "github.com/frontdesk/frontdesk/internal/linepath"

// scheme is a security scheme in A2A 1.0's form, and in a union card OpenAPI's too.
type scheme struct {
	OAuth2 *oauthScheme  `json:"oauth2SecurityScheme,omitzero"`
	APIKey *apiKeyScheme `json:"apiKeySecurityScheme,omitzero"`

	Type  string      `json:"type,omitzero"`
	Flows *oauthFlows `json:"flows,omitzero"`
	In    string      `json:"in,omitzero"`
	Name  string      `json:"name,omitzero"`
}

type oauthScheme struct {
	Flows oauthFlows `json:"flows"`
}

type oauthFlows struct {
	AuthorizationCode codeFlow `json:"authorizationCode"`
}

type codeFlow struct {
	AuthorizationURL string            `json:"authorizationUrl"`
	TokenURL         string            `json:"tokenUrl"`
	RefreshURL       string            `json:"refreshUrl"`
	Scopes           map[string]string `json:"scopes"`
}

type apiKeyScheme struct {
	Location string `json:"location"`
	Name     string `json:"name"`
}

// requirement is one acceptable way to call. The empty one is anonymous.
type requirement struct {
	Schemes map[string]scopeList `json:"schemes,omitzero"`
}

type scopeList struct {
	List []string `json:"list"`
}

func (p *Publisher) addSecurity(c *card, union bool) {
	c.Schemes = map[string]scheme{}
	offer := func(name string, core, both scheme, scopes ...string) {
		c.Schemes[name] = core
		c.Requirements = append(c.Requirements, requirement{Schemes: map[string]scopeList{name: {List: scopes}}})
		if union {
			both.OAuth2, both.APIKey = core.OAuth2, core.APIKey
			c.Schemes[name] = both
			c.Security = append(c.Security, map[string][]string{name: scopes})
		}
	}

	if !p.config.RequireAuth {
		c.Requirements = append(c.Requirements, requirement{})
		if union {
			c.Security = append(c.Security, nil)
		}
	}
	if p.config.OAuth {
		flows := oauthFlows{codeFlow{
			AuthorizationURL: p.url(linepath.Authorize), TokenURL: p.url(linepath.Token), RefreshURL: p.url(linepath.Token),
			Scopes: map[string]string{"agentline": "Ask for skills as a verified caller"},
		}}
		offer("oauth2", scheme{OAuth2: &oauthScheme{flows}}, scheme{Type: "oauth2", Flows: &flows}, "agentline")
	}
	if p.config.Signatures {
		offer("signedRequest", scheme{APIKey: &apiKeyScheme{Location: "header", Name: "Signature"}}, scheme{Type: "apiKey", In: "header", Name: "Signature"})
	}
}
