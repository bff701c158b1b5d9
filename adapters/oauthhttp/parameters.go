package oauthhttp

import (
	"errors"
	"mime"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/strictjson"
)

const (
	maxBody  = 64 << 10
	maxDepth = 64
)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := httpx.ReadBody(w, r, maxBody)
	if err != nil && !errors.Is(err, httpx.ErrTooLarge) {
		err = oauth.Errorf(oauth.InvalidRequest, "the body could not be read to its end")
	}
	return body, err
}

// readParameters reads a body that is a form or, if it says so, a JSON object.
func readParameters(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case "application/x-www-form-urlencoded", "":
		return parseForm(string(body))
	case "application/json":
		return parseJSON(body)
	default:
		return nil, oauth.Errorf(oauth.InvalidRequest, "Content-Type must be application/x-www-form-urlencoded or application/json")
	}
}

// parseForm refuses a repeated parameter, as RFC 6749 section 3.1 asks.
func parseForm(encoded string) (url.Values, error) {
	form, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, oauth.Errorf(oauth.InvalidRequest, "the parameters are not URL-encoded: %v", err)
	}
	for name, values := range form {
		if len(values) > 1 {
			return nil, oauth.Errorf(oauth.InvalidRequest, "the parameter %.40q is repeated", name)
		}
	}
	return form, nil
}

func parseJSON(body []byte) (url.Values, error) {
	members, err := decode[map[string]jsontext.Value](body, oauth.InvalidRequest)
	if err != nil {
		return nil, err
	}
	form := url.Values{}
	for name, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			return nil, oauth.Errorf(oauth.InvalidRequest, "the parameter %.40q must be a string", name)
		}
		form.Set(name, text)
	}
	return form, nil
}

func decode[T any](body []byte, failure oauth.ErrorCode) (value T, err error) {
	if err = strictjson.Check(body, maxDepth); err == nil {
		err = strictjson.Unmarshal(body, &value)
	}
	if err != nil {
		return value, oauth.Errorf(failure, "%.200s", err.Error())
	}
	return value, nil
}
