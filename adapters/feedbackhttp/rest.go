package feedbackhttp

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/internal/feedbackreply"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

type outcomes struct{ created, existing, mismatch, rejected atomic.Uint64 }

// Outcomes counts this handler's submissions, over REST and MCP, as "created",
// "existing", "mismatch" and "rejected".
func (h *Handler) Outcomes() map[string]uint64 {
	o := &h.outcomes
	return map[string]uint64{"created": o.created.Load(), "existing": o.existing.Load(), "mismatch": o.mismatch.Load(), "rejected": o.rejected.Load()}
}

func (o *outcomes) count(created bool, err error) {
	switch failure, refused := errors.AsType[*feedback.Error](err); {
	case created:
		o.created.Add(1)
	case err == nil:
		o.existing.Add(1)
	case refused && failure.Code == feedback.ReplayMismatch:
		o.mismatch.Add(1)
	case refused && failure.Code != feedbackreply.Unavailable:
		o.rejected.Add(1)
	}
}

func (x *exchange) serveCreate() error {
	body, err := x.readBody(feedback.MaxBodyBytes)
	if err != nil {
		x.outcomes.count(false, err)
		return err
	}
	submitted, answer, err := x.create(body)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if submitted.Created {
		status = http.StatusCreated
	}
	x.w.Header()["Location"] = []string{x.config.Prefix + submissionsPath + "/" + strconv.FormatInt(submitted.Submission.ID, 10)}
	httpx.Write(x.w, status, "application/json", answer)
	return nil
}

// create and list write records themselves: an encoder would respell some escapes.
func (x *exchange) create(body []byte) (submitted feedback.Submitted, answer []byte, err error) {
	if size := int64(len(body)); x.share == 0 {
		if !x.small.TryAcquire(size) && x.small.Acquire(x.r.Context(), size) != nil {
			return submitted, nil, errCrowded
		}
		defer x.small.Release(size)
	}
	submitted, err = x.inbox.SubmitTo(x.r.Context(), x.preset, body)
	if x.outcomes.count(submitted.Created, err); err != nil {
		return submitted, nil, err
	}
	warnings := []byte("[]")
	if len(submitted.Warnings) > 0 {
		warnings, err = json.Marshal(submitted.Warnings)
	}
	// With room made at once, a large record is copied once.
	answer = append(make([]byte, 0, submitted.Submission.Size()+len(warnings)+64), `{"submission":`...)
	answer = append(submitted.Submission.AppendJSON(answer), `,"warnings":`...)
	return submitted, append(append(answer, warnings...), '}'), err
}

func (x *exchange) filter() feedback.Filter {
	filter := x.args.filter()
	filter.Project = cmp.Or(x.preset, filter.Project)
	return filter
}

func (x *exchange) list() ([]byte, error) {
	page, err := x.inbox.List(x.r.Context(), feedback.Query{
		Filter: x.filter(), BeforeID: x.args.integer("before_id"), AfterID: x.args.optionalInteger("after_id"),
		Limit: int(x.args.integer("limit")), WithPayload: x.args["include"] != nil,
	})
	if err != nil {
		return nil, err
	}
	records := page.Submissions
	page.Submissions = nil
	frame, err := json.Marshal(&page)
	if err != nil {
		return nil, err
	}
	const gap = len(`{"submissions":[`)
	size := len(frame)
	for _, record := range records {
		size += record.Size()
	}
	answer := append(make([]byte, 0, size), frame[:gap]...)
	for i, record := range records {
		if i > 0 {
			answer = append(answer, ',')
		}
		answer = record.AppendJSON(answer)
	}
	return append(answer, frame[gap:]...), nil
}

// onSubmission answers with the record that do returns for the id in the path.
func (x *exchange) onSubmission(do func(id int64) (feedback.Submission, error)) ([]byte, error) {
	id, err := x.args.identifier("id")
	if err != nil {
		return nil, err
	}
	submission, err := do(id)
	return submission.AppendJSON(nil), err
}

func (x *exchange) get() ([]byte, error) {
	return x.onSubmission(func(id int64) (feedback.Submission, error) { return x.inbox.Get(x.r.Context(), id) })
}

func (x *exchange) redact() ([]byte, error) {
	return x.onSubmission(func(id int64) (feedback.Submission, error) { return x.inbox.Redact(x.r.Context(), id) })
}

func (x *exchange) mark(body []byte) ([]byte, error) {
	return x.onSubmission(func(id int64) (feedback.Submission, error) {
		mark, err := feedback.ParseMark(body)
		if err != nil {
			return feedback.Submission{}, err
		}
		return x.inbox.Mark(x.r.Context(), id, mark)
	})
}

func (x *exchange) markAll(body []byte) ([]byte, error) {
	ids, mark, err := feedback.ParseBatchMark(body)
	if err != nil {
		return nil, err
	}
	return encode(x.inbox.MarkAll(x.r.Context(), ids, mark))
}

func (x *exchange) stats() ([]byte, error) {
	query := feedback.StatsQuery{Filter: x.filter(), Top: feedback.DefaultTop, Bucket: feedback.Bucket(x.args.text("bucket"))}
	if by := x.args.text("by"); by != "" {
		query.By = strings.Split(by, ",")
	}
	if top := x.args.optionalInteger("top"); top != nil {
		query.Top = int(*top)
	}
	return encode(x.inbox.Stats(x.r.Context(), query))
}

func (x *exchange) importAll(body []byte) ([]byte, error) {
	return encode(x.inbox.Import(x.r.Context(), body))
}

func encode[T any](value T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(&value, json.Deterministic(true))
}
