package console

import (
	"context"
	"time"

	"github.com/frontdesk/frontdesk/feedback"
)

const chartDays = 30

// chart is the reports of each recent day, in UTC.
type chart struct {
	Bars              []bar
	Total, Open, Peak int64
}

type bar struct {
	Day         time.Time
	Total, Open int64
}

func (c *console) chart(ctx context.Context, filter feedback.Filter) (chart, error) {
	first := c.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-chartDays)
	filter.Since = &first
	stats, err := c.Feedback.Stats(ctx, feedback.StatsQuery{Filter: filter, Bucket: feedback.Daily})
	days := map[string]feedback.Period{}
	for _, period := range stats.Series {
		days[period.Bucket] = period
	}
	drawn := chart{Total: stats.Total, Open: stats.Open}
	for i := range chartDays {
		day := first.AddDate(0, 0, i)
		period := days[day.Format(time.DateOnly)]
		drawn.Bars, drawn.Peak = append(drawn.Bars, bar{day, period.Total, period.Open}), max(drawn.Peak, period.Total)
	}
	return drawn, err
}
