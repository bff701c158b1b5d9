package shop

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/shop/assistant"
	"github.com/frontdesk/frontdesk/examples/shop/backoffice"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

// With this in its environment, the test binary is the shop. It can then be held at an
// exact point for as long as a test needs, so no test depends on being quick.
const asShop = "FRONTDESK_TEST_SHOP"

const endlessRequest = "Take your time"

func TestMain(m *testing.M) {
	if os.Getenv(asShop) == "" {
		m.Run()
		return
	}
	backoffice.Main(func(flows []flow.Flow) waypoint.Assistant { return patient{assistant.Assistant{Flows: flows}} }, holdSteps)
}

// patient never finishes its reply to endlessRequest.
type patient struct{ assistant.Assistant }

func (a patient) Reply(ctx context.Context, turn *waypoint.Turn) error {
	if turn.Text != endlessRequest {
		return a.Assistant.Reply(ctx, turn)
	}
	err := turn.Say("Let me think")
	<-ctx.Done()
	return err
}

// holdSteps keeps a step at a point, such as "after-mug", while the data folder has a file of that name.
func holdSteps(api http.Handler) http.Handler {
	pass := func(point string) {
		held := func() bool {
			_, err := os.Stat(filepath.Join(flag.Lookup("data").Value.String(), point))
			return err == nil
		}
		fmt.Println("reached", point)
		for held() {
			time.Sleep(pollEvery)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(waypoint.HeaderIdempotencyKey) != "" {
			pass("before-" + path.Base(r.URL.Path))
			defer pass("after-" + path.Base(r.URL.Path))
		}
		api.ServeHTTP(w, r.WithContext(context.WithoutCancel(r.Context())))
	})
}

func (s *shop) hold(points ...string) {
	for _, point := range points {
		require.NoError(s.t, os.WriteFile(filepath.Join(s.data, point), nil, 0o600))
	}
}

func (s *shop) awaitHeld(point string) { s.awaitPrinted(`reached (`+point+`)\n`, 0) }

func (s *shop) release(point string) { require.NoError(s.t, os.Remove(filepath.Join(s.data, point))) }
