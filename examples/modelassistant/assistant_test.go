package modelassistant_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/modelassistant"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

func TestTheModelReadsAndProposesAndLearnsNoSecret(t *testing.T) {
	f := newFixture(t,
		calls("read", `{"operation":"list"}`),
		calls("propose", `{"changes":[{"operation":"update","rows":["mug"],"values":{"price":16.50,"cost":7}}]}`),
		says("Please confirm."))
	reply := f.ask("Make the mug cheaper")
	assert.Equal(t, waypoint.StatusCompleted, reply.Status)
	assert.Equal(t, "Please confirm.", reply.Content)
	assert.Contains(t, f.requests[1], `\"price\":18`)

	require.Len(t, reply.Blocks, 1)
	plan, err := f.user.Plan(t.Context(), reply.Blocks[0].Body.(waypoint.PlanLink).PlanID)
	require.NoError(t, err)
	assert.Equal(t, waypoint.AwaitingConfirmation, plan.State)
	assert.Equal(t, `{"cost":7,"price":16.50}`, plan.Plan.Final.Steps[0].Request.Body)

	f.ask("Thanks")
	assert.Regexp(t, `Make the mug cheaper.*Please confirm.*Thanks`, f.requests[3])
	assert.NotContains(t, f.allSent(), "secret-cost")
	assert.NotContains(t, f.allSent(), "iban")
}

func TestAMistakeGoesBackToTheModel(t *testing.T) {
	for reason, mistake := range map[string]http.HandlerFunc{
		"human-only":          calls("propose", `{"changes":[{"operation":"update","rows":["mug"],"values":{"iban":"x"}}]}`),
		"cannot be filtered":  calls("read", `{"operation":"list","query":{"cost":"7"}}`),
		"do not fit the tool": calls("propose", `{"changes":[`),
		"no such tool":        calls("delete", `{}`),
	} {
		f := newFixture(t, mistake, says("I cannot do that."))
		reply := f.ask("Try it")
		assert.Equal(t, "I cannot do that.", reply.Content)
		assert.Empty(t, reply.Blocks)
		assert.Contains(t, f.requests[1], reason)
	}
}

func TestAnAnswerThatIsNotWholeFails(t *testing.T) {
	for cause, c := range map[string]struct {
		answer http.HandlerFunc
		kept   string
	}{
		"length":              {chunks(text("Half an"), finish("length")), "Half an"},
		"cut short":           {chunks(text("Half an")), "Half an"},
		"still calling tools": {calls("read", `{"operation":"list"}`), ""},
		"mid-stream": {func(w http.ResponseWriter, r *http.Request) {
			chunks(text("Half an"))(w, r)
			fmt.Fprint(w, `data: {"error":{"message":"overloaded by test-key"}}`+"\n\n")
		}, "Half an"},
		"status 401": {func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"message":"Incorrect key: test-key","code":"invalid_api_key"}}`, http.StatusUnauthorized)
		}, ""},
	} {
		f := newFixture(t, c.answer)
		reply := f.ask("Hello")
		assert.Equal(t, waypoint.StatusFailed, reply.Status, cause)
		assert.Equal(t, c.kept, reply.Content)
		assert.LessOrEqual(t, len(f.requests), modelassistant.MaxRequests)
		assert.Contains(t, f.log.String(), cause)
		assert.NotContains(t, f.log.String(), "test-key")
	}
}

func TestLimitOfEightRequestsForAReply(t *testing.T) {
	for reads, want := range map[int]waypoint.Status{7: waypoint.StatusCompleted, 8: waypoint.StatusFailed} {
		f := newFixture(t, append(slices.Repeat([]http.HandlerFunc{calls("read", `{"operation":"list"}`)}, reads), says("Done."))...)
		assert.Equal(t, want, f.ask("Hello").Status)
		assert.Len(t, f.requests, 8)
	}
}

func TestLimitOfFortyEarlierMessages(t *testing.T) {
	f := newFixture(t, says("Yes."))
	f.ask("The first question")
	for range 21 {
		f.ask("Another")
	}
	assert.Contains(t, f.requests[20], "The first question")
	assert.NotContains(t, f.requests[21], "The first question")
}

func TestLimitOf64KiBForARead(t *testing.T) {
	for size, want := range map[int]string{64 << 10: "xxxx", 64<<10 + 1: "too large"} {
		f := newFixture(t, calls("read", `{"operation":"list"}`), says("Done."))
		f.listed = `{"id":"` + strings.Repeat("x", size-len(`{"id":""}`)) + `"}`
		f.ask("Hello")
		assert.Contains(t, f.requests[1], want)
	}
}

func TestStoppingAReplyHangsUpOnTheModel(t *testing.T) {
	var f *fixture
	hungUp := make(chan struct{})
	f = newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		chunks(text("Once upon"))(w, r)
		f.reply(`"kind":"stop","messageId":"` + f.lastMessage().ID + `"`)
		<-r.Context().Done()
		close(hungUp)
	})
	assert.Equal(t, waypoint.StatusStopped, f.ask("Tell a long story").Status)
	<-hungUp
}

func TestFormFill(t *testing.T) {
	f := newFixture(t, says(`{"price":24.50,"cost":1}`))
	f.open(waypoint.FormContext{Mode: "form-fill", Subject: &waypoint.FormSubject{Key: "k", Resource: "items", State: "pending"}})
	f.reply(`"kind":"form-fill","request":{"requestId":"q","text":"An apron for 24.50","references":[],"attachments":[],"fields":[
		{"name":"price","label":"Price","tier":"low","value":null},{"name":"id","label":"Id","tier":"low","value":"typed"}]}`)
	blocks := f.answer().Blocks
	require.Len(t, blocks, 1)
	drafted := blocks[0].Body.(waypoint.FormFill).Values
	assert.Len(t, drafted, 2)
	assert.Equal(t, `24.50 "typed"`, fmt.Sprintf("%s %s", drafted["price"].Value, drafted["id"].Value))
	assert.Contains(t, f.requests[0], "An apron for 24.50")
}

func Example() {
	client := openai.NewClient(option.WithBaseURL("http://localhost:11434/v1"))
	_, err := waypoint.New(waypoint.Config{
		Store:     memory.New(),
		Assistant: modelassistant.Assistant{Client: client, Model: "your-model"},
	})
	fmt.Println(err)
	// Output: <nil>
}
