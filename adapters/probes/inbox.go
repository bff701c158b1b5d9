package probes

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/frontdesk/frontdesk/storage"
)

var (
	submissionsDesc = prometheus.NewDesc("submissions_created_total", "Feedback submissions by outcome.", []string{"outcome"}, nil)
	openDesc        = prometheus.NewDesc("agentfeedback_submissions_unprocessed", "Submissions that wait for triage.", nil, nil)
	bytesDesc       = prometheus.NewDesc("agentfeedback_db_bytes", "Size of the database with its log.", nil, nil)
	busyDesc        = prometheus.NewDesc("agentfeedback_sqlite_busy_total", "Writes that gave up on a locked database.", nil, nil)
)

// inboxMetrics reads its figures when it is scraped.
type inboxMetrics struct{ Config }

func (inboxMetrics) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{submissionsDesc, openDesc, bytesDesc, busyDesc} {
		descs <- desc
	}
}

func (m inboxMetrics) Collect(metrics chan<- prometheus.Metric) {
	if m.Outcomes != nil {
		for outcome, count := range m.Outcomes() {
			metrics <- prometheus.MustNewConstMetric(submissionsDesc, prometheus.CounterValue, float64(count), outcome)
		}
	}
	if m.Feedback == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	stats, statsErr := m.Feedback.Stats(ctx, storage.FeedbackStatsQuery{})
	usage, usageErr := m.Feedback.Usage(ctx)
	if err := errors.Join(statsErr, usageErr); err != nil {
		// The other metrics matter most when the database is down.
		m.Logger.Warn("the inbox's metrics could not be read", "error", err)
		return
	}
	metrics <- prometheus.MustNewConstMetric(openDesc, prometheus.GaugeValue, float64(stats.Open))
	metrics <- prometheus.MustNewConstMetric(bytesDesc, prometheus.GaugeValue, float64(usage.Bytes))
	metrics <- prometheus.MustNewConstMetric(busyDesc, prometheus.CounterValue, float64(usage.BusyWrites))
}
