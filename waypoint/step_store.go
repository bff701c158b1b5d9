package waypoint

import (
	"slices"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// Each step is a record of its own, so that running one reads and writes that one
// alone. Of a step that was not loaded, only its progress is known.
//
// A plan is loaded with the step at some position, or with one of these.
const (
	allSteps = -2
	noSteps  = -1
)

// stages gives each digit of a plan's stored Progress its meaning.
var stages = []recovery.Progress{recovery.Unstarted, recovery.InFlight, recovery.Succeeded, recovery.Failed}

func (p *plan) stepsKey() string { return stepPrefix + p.ID + "/" }

// stepVersion differs whenever a step has changed, since nothing that it points to
// is ever changed in place.
type stepVersion struct {
	request *CanonicalRequest
	found   *Rows
	outcome *Outcome
	sentAt  int64
	doubt   bool
}

func (s *step) version() stepVersion {
	return stepVersion{s.Request, s.Found, s.Outcome, s.SentAt, s.Doubt}
}

func (s *step) loaded() bool { return s.ID != "" }

// loadSteps reads those of the wanted steps that are not loaded yet.
func (p *plan) loadSteps(r storage.Reader, which int) error {
	if p.Steps == nil {
		p.Steps = make([]step, len(p.Progress))
		for i := range p.Steps {
			p.Steps[i].known = stages[p.Progress[i]-'0']
		}
	}
	keys := storage.Range{Prefix: p.stepsKey()}
	switch {
	case which == allSteps:
		which = 0
	case which >= 0:
		keys.Prefix += storage.Ordinal(int64(which))
	default:
		return nil
	}
	steps, err := storage.LoadRange[step](r, keys)
	for i, s := range steps {
		if s.stored = s.version(); !p.Steps[which+i].loaded() {
			p.Steps[which+i] = s
		}
	}
	return err
}

// saveSteps writes the steps that have changed, or all of a new plan's.
func (p *plan) saveSteps(tx storage.Tx, all bool) error {
	progress := make([]byte, len(p.Steps))
	for i := range p.Steps {
		s := &p.Steps[i]
		progress[i] = byte(slices.Index(stages, s.progress())) + '0'
		if s.loaded() && (all || s.version() != s.stored) {
			if err := storage.Save(tx, p.stepsKey()+storage.Ordinal(int64(i)), s); err != nil {
				return err
			}
			s.stored = s.version()
		}
	}
	p.Progress = string(progress)
	return nil
}
