package callerauth

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"net/http"
	"strings"

	"github.com/dunglas/httpsfv"
)

const maxComponents = 32

// signatureBase builds the bytes that were signed (RFC 9421 section 2.5).
func (a *Authenticator) signatureBase(r *http.Request, input httpsfv.InnerList) ([]byte, error) {
	if len(input.Items) > maxComponents {
		return nil, refusef("the signature covers more than %d components", maxComponents)
	}
	var base bytes.Buffer
	covered := map[string]bool{}
	for _, component := range input.Items {
		identifier, err := serialize(component)
		if err != nil {
			return nil, err
		}
		if covered[identifier] {
			return nil, refusef("the signature covers %.60s twice", identifier)
		}
		covered[identifier] = true
		value, err := a.componentValue(r, component)
		if err != nil {
			return nil, err
		}
		base.WriteString(identifier + ": " + value + "\n")
	}
	if !covered[`"@authority"`] && !covered[`"@target-uri"`] {
		return nil, refusef("the signature must cover @authority or @target-uri")
	}
	parameters, err := serialize(input)
	base.WriteString(`"@signature-params": ` + parameters)
	return base.Bytes(), err
}

func (a *Authenticator) componentValue(r *http.Request, component httpsfv.Item) (string, error) {
	name, _ := component.Value.(string)
	if name == "" || name != strings.ToLower(name) {
		return "", refusef("a covered component must be a quoted name in lower case")
	}
	if parameters := component.Params.Names(); len(parameters) > 0 {
		key, ok := parameter[string](component.Params, "key")
		if !ok || len(parameters) > 1 {
			return "", refusef("the component %.40s has a parameter other than key, which this line does not support", name)
		}
		return dictionaryMember(r.Header, name, key)
	}
	// The site is always the configured one, so no header can pass off a
	// signature that was made for another line.
	switch name {
	case "@authority", "host":
		return a.origin.Host, nil
	case "@scheme":
		return a.origin.Scheme, nil
	case "@target-uri":
		return a.origin.String() + r.URL.RequestURI(), nil
	case "@request-target":
		return r.URL.RequestURI(), nil
	case "@method":
		return r.Method, nil
	case "@path":
		return r.URL.EscapedPath(), nil
	case "@query":
		return "?" + r.URL.RawQuery, nil
	}
	return field(r.Header, name)
}

// field returns a header's value as RFC 9421 section 2.1 has it signed.
func field(header http.Header, name string) (string, error) {
	lines := header.Values(name)
	if len(lines) == 0 {
		return "", refusef("the signature needs %.40s, which the request does not have", name)
	}
	value := strings.Join(lines, ", ")
	if len(value) > maxFieldSize {
		return "", refusef("%.40s is over %d bytes, too long for a signed request", name, maxFieldSize)
	}
	return value, nil
}

func dictionaryMember(header http.Header, name, key string) (string, error) {
	members, err := dictionary(header, name)
	if err != nil {
		return "", err
	}
	member, found := members.Get(key)
	if !found {
		return "", refusef("the signature covers the member %.40s of %.40s, which has none", key, name)
	}
	return serialize(httpsfv.List{member})
}

func serialize(value httpsfv.StructuredFieldValue) (string, error) {
	text, err := httpsfv.Marshal(value)
	if err != nil {
		return "", refusef("a signed value is not a structured field: %v", err)
	}
	return text, nil
}

var digests = map[string]func([]byte) []byte{
	"sha-256": func(body []byte) []byte { sum := sha256.Sum256(body); return sum[:] },
	"sha-512": func(body []byte) []byte { sum := sha512.Sum512(body); return sum[:] },
}

// coversBody reports whether the signature covers a Content-Digest (RFC 9530) of
// a known algorithm. One that is covered and wrong is an error.
func coversBody(header http.Header, body []byte, input httpsfv.InnerList) (covers bool, err error) {
	for _, component := range input.Items {
		if component.Value != "content-digest" {
			continue
		}
		claimed, err := dictionary(header, "Content-Digest")
		if err != nil {
			return false, err
		}
		only, narrowed := parameter[string](component.Params, "key")
		for algorithm, digest := range digests {
			sum, present := byteSequence(claimed, algorithm)
			if !present || narrowed && only != algorithm {
				continue
			}
			if !bytes.Equal(sum, digest(body)) {
				return false, refusef("the signed Content-Digest does not match the body")
			}
			covers = true
		}
	}
	return covers, nil
}
