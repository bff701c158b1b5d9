package page

import (
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence gives an error's text a capital letter and a full stop.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

// SendToSignIn redirects to a sign-in page, with the way back in the parameter "next".
func SendToSignIn(w http.ResponseWriter, signInURL, back string) {
	separator := "?"
	if strings.Contains(signInURL, "?") {
		separator = "&"
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", signInURL+separator+"next="+url.QueryEscape(back))
	w.WriteHeader(http.StatusSeeOther)
}
