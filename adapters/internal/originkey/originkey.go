// Package originkey carries the second half of a session on an http origin.
//
// A browser sends a host's cookies to all its ports, so there a cookie cannot be
// the whole proof. The key is kept only where browsers tell ports apart: in the
// addresses of the owner's pages, in the Referer, which those pages send to their
// own origin alone, and in local storage. adapters/signin issues and checks it.
//
// Start with [Of]. Behind any other sign-in there is no key, and nothing here acts.
package originkey

import (
	_ "embed"
	"net/http"
	"net/url"
	"strings"
)

const parameter = "frontdesk-key" // the script has it too

// Script belongs on each of the owner's pages. It takes the key out of the address
// bar and keeps it for visits that come from elsewhere.
//
//go:embed originkey.js
var Script string

// Of returns the key in r's address, or else in that of the page that r came from.
func Of(r *http.Request) string {
	if key := InAddress(r); key != "" {
		return key
	}
	from, err := url.Parse(r.Referer())
	if err != nil {
		return ""
	}
	return from.Query().Get(parameter)
}

// InAddress returns the key in r's own address. Only a page that has it there can
// pass it on to its links and forms.
func InAddress(r *http.Request) string { return r.URL.Query().Get(parameter) }

// Add puts key, unless it is empty, into the address of a page on this origin.
// The path keeps its spelling: [url.URL.String] can turn "/%2fhost" into "//host",
// which would send the key there.
func Add(address, key string) string {
	if key == "" {
		return address
	}
	address, fragment, _ := strings.Cut(address, "#")
	path, encoded, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(encoded) // handlers pass over a malformed pair too
	query.Set(parameter, key)
	return strings.TrimSuffix(path+"?"+query.Encode()+"#"+fragment, "#")
}
