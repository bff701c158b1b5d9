package feedbackhttp

import (
	"net/http"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/buildinfo"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

const (
	serviceName = "agentfeedback"
	apiVersion  = "1.0"

	// oldestClient is the first release of the original command that speaks API 1.0.
	oldestClient = "4.0.0-rc.0"
)

func (x *exchange) meta() ([]byte, error) {
	return encode(struct {
		ServiceVersion string                  `json:"service_version"`
		APIVersion     string                  `json:"api_version"`
		ExportFormat   int                     `json:"export_format"`
		DedupeWindow   int                     `json:"dedupe_window_s"`
		Limits         map[string]int          `json:"limits"`
		Kinds          []feedback.KindVersions `json:"kinds"`
		Features       []string                `json:"features"`
		Client         map[string]string       `json:"client"`
	}{
		ServiceVersion: buildinfo.Version, APIVersion: apiVersion, ExportFormat: feedback.ExportFormat,
		DedupeWindow: int(feedback.DedupeWindow.Seconds()),
		Limits: map[string]int{
			"body_bytes": feedback.MaxBodyBytes, "import_bytes": feedback.MaxImportBytes, "import_record_bytes": feedback.MaxRecordBytes,
			"list_max": feedback.MaxPage, "list_max_with_payload": feedback.MaxPageWithPayload, "processed_ids_max": feedback.MaxMarkIDs,
			"context_entries": feedback.MaxContextEntries, "context_value_bytes": feedback.MaxContextValueBytes,
			"identifier_bytes": feedback.MaxIdentifierBytes, "summary_bytes": feedback.MaxSummaryBytes,
			"warnings_max": feedback.MaxWarnings, "warnings_bytes": feedback.MaxWarningBytes,
		},
		Kinds:    x.config.Inbox.Kinds(),
		Features: []string{"q", "stats", "export.after_id", "export.limit", "import", "mcp", "redaction"},
		Client:   map[string]string{"min_version": oldestClient, "latest_known": buildinfo.Version},
	}, nil)
}

func (x *exchange) discovery() ([]byte, error) {
	// The prefix is plain, so nothing here needs escaping.
	prefix := x.config.Prefix
	return []byte(`{"service":"` + serviceName + `","version":"` + buildinfo.Version + `","api_version":"` + apiVersion +
		`","openapi":"` + prefix + openAPIPath + `","schemas":"` + prefix + schemasPath + `","mcp":"` + prefix + mcpPath +
		`","skill":"` + prefix + skillPath + `","auth":{"modes":["bearer","x-api-key"]}}`), nil
}

func (x *exchange) schemas() ([]byte, error) {
	all := append(x.config.Inbox.Kinds(), feedback.KindVersions{Kind: feedback.EnvelopeKind, Versions: []int64{1}})
	slices.SortFunc(all, func(a, b feedback.KindVersions) int { return strings.Compare(a.Kind, b.Kind) })
	return encode(map[string][]feedback.KindVersions{"schemas": all}, nil)
}

func (x *exchange) schema() ([]byte, error) {
	version, err := x.args.identifier("version")
	if err != nil {
		return nil, err
	}
	return x.config.Inbox.Schema(x.args.text("kind"), version)
}

func (x *exchange) serveSchema() error {
	schema, err := x.schema()
	if err == nil {
		httpx.Write(x.w, http.StatusOK, "application/schema+json", schema)
	}
	return err
}
