package waypointhttp_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// Random steps, faults, intents and delays, through two replicas, with the business
// API as the witness of what really happened.
func (s *hostSuite) TestRandomRunsKeepTheRecordTrue() {
	s.restart(s.withReadBack)
	replicas := []*replica{s.replica, s.secondReplica(s.withReadBack)}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows := []string{fmt.Sprint("x", seed), fmt.Sprint("y", seed), fmt.Sprint("z", seed)}
		s.items.Reset(rows...)
		views := []waypoint.PlanRecord{s.Accept(s.protected(retitle(rows...)))}
		id, dispatched, bodies := views[0].ID, make([]int, len(rows)), map[int64]string{}

		for range 16 {
			r, seen := replicas[random.IntN(2)], views[len(views)-1]
			switch random.IntN(10) {
			case 0, 1:
				kinds := []recovery.Kind{recovery.Stop, recovery.CancelInitial, recovery.Leave, recovery.Keep}
				r.client.Intend(views[random.IntN(len(views))], kinds[random.IntN(len(kinds))]).OK()
			case 2:
				s.clock.Advance(time.Duration(random.IntN(120)) * time.Second)
				s.NoError(r.host.Sweep(s.ctx()))
			default:
				position, fate := random.IntN(len(rows)), random.IntN(8)
				s.detour("/items/"+rows[position], func(w http.ResponseWriter, request *http.Request) {
					dispatched[position]++
					if seen.State != waypoint.Running {
						s.T().Errorf("seed %d: a step was sent after the fence", seed)
					}
					s.meetFate(fate, w, request, func() { _, _ = r.host.Cancel(s.ctx(), "boss", id) })
				})
				r.client.Step(views[0], position)
			}

			record, body := s.Plan(id), r.client.Get("/plans/"+id).Body
			revision := record.Recovery.Revision
			s.GreaterOrEqual(revision, seen.Recovery.Revision, "seed %d", seed)
			if earlier, known := bodies[revision]; known {
				s.Equal(earlier, body, "seed %d: one revision, two records", seed)
			}
			bodies[revision], views = body, append(views, record)
			for i, step := range record.Recovery.Steps {
				s.LessOrEqual(dispatched[i], 1, "seed %d", seed)
				if step.Truth != recovery.Unknown {
					s.Equal(step.Truth == recovery.Done, s.items.Field(rows[i], "title") == `"After"`, "seed %d", seed)
				}
			}
		}
	}
}

func (s *site) meetFate(fate int, w http.ResponseWriter, r *http.Request, stop func()) {
	switch fate {
	case 0:
		w.WriteHeader(http.StatusConflict)
	case 1:
		w.WriteHeader(http.StatusInternalServerError)
	case 2:
		s.items.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	case 3:
		stop()
		fallthrough
	default:
		s.items.ServeHTTP(w, r)
	}
}
