// Package page is the frame around every page that frontdesk shows a person: one
// layout and stylesheet, strict security headers, and safe display of strangers'
// text. A page is a single response and loads nothing else.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

var (
	//go:embed layout.html
	layout string
	//go:embed page.css
	stylesheet string
)

// Frame is what a family of pages has in common. The zero value is a narrow,
// stand-alone page with no script.
type Frame struct {
	Style  string // follows the shared stylesheet
	Script string
	Funcs  template.FuncMap

	// Shared defines templates for every page. It may replace "body", which
	// surrounds the page's own content, "main".
	Shared string

	// FormsLeave lets the answer to a form redirect to another site. Browsers hold
	// every later redirect to form-action too, so no list of origins would do.
	FormsLeave bool
}

// Head names a page.
type Head struct {
	Site  string // the line's name
	Title string
}

// Template renders a page from a T.
type Template[T any] struct {
	html   *template.Template
	policy string
}

// Parse makes a page whose content is source, and panics if that is not a valid
// template. In it, {{text .X}} shows a stranger's words.
func Parse[T any](frame Frame, source string) *Template[T] {
	style := stylesheet + frame.Style
	html := template.New("layout").Funcs(frame.Funcs).Funcs(template.FuncMap{
		"text":   isolate,
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(frame.Script) },
	})
	template.Must(template.Must(html.Parse(layout)).Parse(frame.Shared))
	template.Must(html.New("main").Parse(source))

	policy := "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; img-src data:; style-src " + hashSource(style)
	if frame.Script != "" {
		policy += "; connect-src 'self'; script-src " + hashSource(frame.Script)
	}
	if !frame.FormsLeave {
		policy += "; form-action 'self'"
	}
	return &Template[T]{html: html, policy: policy}
}

func hashSource(inline string) string {
	// A browser hashes the text after turning a checkout's CRLF into LF.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(inline, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// isolate keeps the writing direction of a stranger's words from reordering ours.
func isolate(words string) template.HTML {
	return template.HTML(`<bdi>` + template.HTMLEscapeString(safetext.Visible(words)) + `</bdi>`)
}

// Write answers with the page, or with a 500 if the template fails.
func (t *Template[T]) Write(w http.ResponseWriter, status int, head Head, data T) {
	var html strings.Builder
	err := t.html.Execute(&html, struct {
		Head
		Data T
	}{head, data})
	if err != nil {
		http.Error(w, "The page could not be shown: "+err.Error(), http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", t.policy)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin") // with no-referrer, forms would send "Origin: null"
	// Filtering the whole page means that no template can forget to.
	httpx.Write(w, status, "text/html; charset=utf-8", []byte(safetext.Visible(html.String())))
}

var notice = Parse[[2]string](Frame{}, `<section class="card"><h1>{{index . 0}}</h1><p>{{text (index . 1)}}</p></section>`)

// Notice answers with a page that holds only its title and a message.
func Notice(w http.ResponseWriter, status int, head Head, message string) {
	notice.Write(w, status, head, [2]string{head.Title, message})
}
