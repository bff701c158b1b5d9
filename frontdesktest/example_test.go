package frontdesktest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"testing"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/frontdesktest"
)

func Example() {
	t := exampleT{} // in a test, its *testing.T
	line := frontdesktest.New(t, frontdesk.Config{
		Skills: []agentline.Skill{agentline.NewSkill("refund", "Refund an order", agentline.StepUp, refund)},
	})

	task := line.Verified("acme").Call("refund", refundArgs{Order: 1042})
	fmt.Println(task.Decision, task.State)
	task = line.Approve(task)
	fmt.Println(task.State, task.Result)
	// Output:
	// STEP_UP working
	// completed {"vendor":"acme","approvedBy":"test-owner"}
}

// exampleT stands in for the test that an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                           {}
func (exampleT) Cleanup(func())                    {}
func (exampleT) Context() context.Context          { return context.Background() }
func (exampleT) Output() io.Writer                 { return os.Stderr }
func (exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
