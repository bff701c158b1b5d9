package recovery_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// TestModel plays random histories: runners that retry, a business API that
// answers late or never, and windows that press buttons on old views. One copy of
// the state stays in memory and one is saved and reloaded; they must never differ.
func TestModel(t *testing.T) {
	reached := map[string]bool{}
	for seed := range uint64(600) {
		w := newWorld(t, seed, reached)
		for range 40 {
			w.step()
		}
	}
	for _, wanted := range []string{
		"proposal", "initial-review", "forward-active", "readback", "completed", "cancelled", "left-known", "left-unconfirmed",
		"left-reopened", "forward-closed", "decision-closed", "retention-ended", "leave-completed", "late proof", "late list",
	} {
		assert.True(t, reached[wanted], "no history reached %s", wanted)
	}
}

type world struct {
	t       *testing.T
	seed    uint64
	random  *rand.Rand
	reached map[string]bool
	history []string

	state   *recovery.State
	stored  string
	views   []recovery.View // every view that some window may still show
	reviews int
	sent    [2]int  // how often each step went to the business API
	acts    [2]bool // whether the business API applies it
	fenced  bool
}

func newWorld(t *testing.T, seed uint64, reached map[string]bool) *world {
	w := &world{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), reached: reached, state: recovery.New(origin)}
	w.stored, w.views = encode(t, w.state), []recovery.View{w.state.View()}
	w.acts = [2]bool{w.random.IntN(8) > 0, w.random.IntN(4) > 0}
	return w
}

func (w *world) hold(invariant string, ok bool) {
	if !ok {
		require.Fail(w.t, invariant, "seed %d\n%q\n%s", w.seed, w.history, w.stored)
	}
}

// do applies an event to both copies.
func do[T any](w *world, name string, event func(*recovery.State) T) T {
	w.history = append(w.history, name)
	reloaded, before := decode[*recovery.State](w.t, w.stored), w.stored
	answer, twin := event(w.state), event(reloaded)
	w.stored = encode(w.t, w.state)
	w.hold("a reloaded state answers alike", assert.ObjectsAreEqual(answer, twin) && w.stored == encode(w.t, reloaded))
	w.check(w.views[len(w.views)-1], w.state.View(), w.stored != before)
	return answer
}

func (w *world) step() {
	position := w.random.IntN(2)
	try := recovery.Attempt{ExecutionAcceptance: w.state.Acceptance(), Position: position, Operation: stepIDs[position]}
	switch roll := w.random.IntN(40); {
	case roll < 2, w.reviews == 0 && roll < 36:
		w.reviews++
		review := recovery.Review{ID: fmt.Sprint("r", w.reviews), Digest: fmt.Sprint("d", w.reviews), Steps: stepIDs}
		_ = do(w, "review", func(s *recovery.State) error { return s.Review(review) })
	case roll < 4, w.state.Phase == recovery.PhaseInitialReview && roll < 36:
		digest, accepted := fmt.Sprint("d", w.reviews-w.random.IntN(3)/2), w.state.Execution != nil
		err := do(w, "accept", func(s *recovery.State) error { _, err := s.Accept(digest, "E"); return err })
		w.hold("a plan is accepted once", !accepted || err != nil)
	case roll < 12, w.state.Live() && roll < 20:
		w.dispatch(try)
	case roll < 15, w.state.Live() && roll < 34:
		w.report(try)
	case roll == 34:
		do(w, "contradict", func(s *recovery.State) bool { return s.Contradict(stepIDs[position]) })
	case roll == 35:
		do(w, "lease ends", func(s *recovery.State) bool { return s.Stop(recovery.CauseConnectionLost) })
		w.hold("no run outlives its lease", !w.state.Live())
	default:
		w.press()
	}
}

func (w *world) dispatch(try recovery.Attempt) {
	fenced := w.fenced
	if do(w, fmt.Sprint("admit ", try.Position), func(s *recovery.State) bool {
		progress, err := s.Admit(try)
		return err == nil && progress == recovery.Unstarted
	}) {
		w.sent[try.Position]++
		w.hold("no step is sent twice, or after the fence", w.sent[try.Position] == 1 && !fenced)
		w.hold("steps run in order", try.Position == 0 || w.sent[0] == 1 && w.acts[0])
	}
}

func (w *world) report(try recovery.Attempt) {
	acted := w.acts[try.Position]
	if acted && w.random.IntN(4) == 0 {
		err := do(w, fmt.Sprint("commit ", try.Position), func(s *recovery.State) error { return s.Commit(try) })
		w.hold("nothing commits after the fence", err != nil || !w.fenced || w.state.Sealed())
		do(w, "complete", (*recovery.State).Complete)
		return
	}
	first := do(w, fmt.Sprint("report ", try.Position), func(s *recovery.State) bool {
		first, _ := s.Report(try, acted)
		return first
	})
	w.reached["late proof"] = w.reached["late proof"] || first && w.fenced
	if w.sent[try.Position] > 0 {
		want := map[bool]recovery.Progress{true: recovery.Succeeded, false: recovery.Failed}[acted]
		w.hold("a step that was sent ends with its proof", w.state.Progress()[try.Position] == want)
	}
}

func (w *world) press() {
	kinds := []recovery.Kind{recovery.Stop, recovery.CancelInitial, recovery.CancelReview, recovery.Leave, recovery.Leave, recovery.Keep}
	kind, view := kinds[w.random.IntN(len(kinds))], w.views[len(w.views)-1]
	if w.random.IntN(2) == 0 {
		view = w.views[w.random.IntN(len(w.views))]
	}
	request := view.Intent("p", kind, recovery.CauseUser, "x")
	if kind == recovery.CancelReview || w.random.IntN(8) == 0 {
		request.Target = recovery.Target{Type: recovery.TargetReview, ID: fmt.Sprint("r", 1+w.random.IntN(2))}
	}
	request.Payload = []string{"", "", "", "x"}[w.random.IntN(4)]

	var effect recovery.Effect
	resolve := func(s *recovery.State) (reply recovery.PlanIntentReply) {
		reply, effect = s.Resolve(request, both)
		return reply
	}
	before := w.stored
	first := do(w, fmt.Sprint(kind, " from revision ", view.Revision), resolve)
	w.hold("a plain answer, and no other, changes nothing", (effect == recovery.Plain) == (before == w.stored))
	if effect != recovery.Plain {
		again := do(w, "the same again", resolve)
		again.RequestKey, again.FinalHistory = first.RequestKey, first.FinalHistory
		w.hold("a repeat is replayed", effect == recovery.Plain && assert.ObjectsAreEqual(first, again))
	}
}

func (w *world) check(old, now recovery.View, changed bool) {
	w.hold("the revision rises with every change, and only then", changed == (now.Revision > old.Revision) && now.Revision >= old.Revision)
	w.hold("counters never fall",
		now.Round >= old.Round && now.Versions.Evidence >= old.Versions.Evidence && now.Versions.Winner >= old.Versions.Winner)
	w.hold("a fence is never lifted", !w.fenced || !w.state.Live() && now.Phase != recovery.PhaseCompleted)
	w.fenced = now.ExecutionID != "" && !w.state.Live() && now.Phase != recovery.PhaseCompleted

	undecided := slices.Contains([]recovery.Phase{recovery.PhaseProposal, recovery.PhaseInitialReview, recovery.PhaseForwardActive}, now.Phase)
	w.hold("there is a winner exactly when the plan was halted", now.Phase == recovery.PhaseCompleted || undecided == (now.Winner == nil))
	w.hold("no review is current beside a run", now.ReviewID == "" || now.ExecutionID == "")
	for i, step := range now.Steps {
		applied := w.sent[i] > 0 && w.acts[i]
		w.hold("the evidence never lies", step.Truth == recovery.Unknown || applied == (step.Truth == recovery.Done))
		w.hold("no unknown step is sealed", !now.Sealed || step.Truth != recovery.Unknown)
	}
	if old.Sealed {
		old.Revision, old.ContradictedAfterSeal = now.Revision, now.ContradictedAfterSeal
		w.hold("a sealed plan changes only in its late list", assert.ObjectsAreEqual(old, now))
		w.reached[string(w.state.Kept.KeepEffect)] = true
		w.reached["late list"] = w.reached["late list"] || len(now.ContradictedAfterSeal) > 0
	}
	w.reached[string(now.Phase)] = true
	if changed {
		w.views = append(w.views, now)
	}
}
