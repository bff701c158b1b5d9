package feedbackhttp

import (
	"cmp"
	_ "embed" // for the guidance
	"net/http"
	"regexp"
	"strings"
	"text/template"

	"github.com/frontdesk/frontdesk/internal/buildinfo"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

//go:embed guidance.md.tmpl
var guidanceSource string

var (
	guidanceForms = template.Must(template.New("").Parse(guidanceSource))

	// plainHost is safe to paste into a shell command.
	plainHost = regexp.MustCompile(`^([\w.-]+|\[[[:xdigit:]:.]+\])(:\d+)?$`)
)

func (x *exchange) serveSkill() error {
	text, err := x.guidance(cmp.Or(x.args.text("format"), "skill-md"))
	if err == nil {
		httpx.Write(x.w, http.StatusOK, "text/markdown; charset=utf-8", []byte(text))
	}
	return err
}

func (x *exchange) guidance(form string) (string, error) {
	var text strings.Builder
	err := guidanceForms.ExecuteTemplate(&text, form, struct{ Base, Version string }{x.baseURL(), buildinfo.Version})
	return text.String(), err
}

func (x *exchange) baseURL() string {
	if x.config.Origin != "" {
		return x.config.Origin + x.config.Prefix
	}
	x.w.Header().Add("Vary", "Host, X-Forwarded-Proto")
	scheme := "http://"
	if x.r.TLS != nil || strings.EqualFold(x.r.Header.Get("X-Forwarded-Proto"), "https") {
		scheme = "https://"
	}
	if base := scheme + x.r.Host + x.config.Prefix; len(base) <= 256 && plainHost.MatchString(x.r.Host) {
		return base
	}
	return "https://feedback.example" + x.config.Prefix
}
