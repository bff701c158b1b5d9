package agentline_test

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
)

// FuzzArguments holds what the task, the skill and the receipt see against a
// second implementation of RFC 8785.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`1.0`, `-0`, `1e21`, `9007199254740993`, `{"b":[],"\ud83d\ude00":null,"\ufb33":"\u2028\/\u007f"}`, `{"a":1,"\u0061":2}`, `1,"V":2`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		line, want := newFixture(t, agentline.Config{Skills: []agentline.Skill{echoSkill("echo")}}), jsontext.Value(`{"v":`+value+`}`)
		task, err := line.Call(t.Context(), ask(partner, "echo", string(want)))
		if err != nil {
			require.ErrorIs(t, err, agentline.ErrInvalidArgs)
			require.Empty(t, line.records())
			return
		}
		require.NoError(t, want.Canonicalize())
		require.Equal(t, string(want), string(line.task(task.ID).Args))
		require.Equal(t, string(want), string(task.Result))
		require.Contains(t, string(line.lastReceipt(task).Subject), `"args":`+string(want))
	})
}

func FuzzTimeOfDay(f *testing.F) {
	for _, seed := range []string{"00:00", "9:30", "23:59", "24:00", "24:01", "12:60", "-1:00", "09:30:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parsed agentline.TimeOfDay
		if parsed.UnmarshalText([]byte(text)) == nil {
			require.Contains(t, []string{text, "0" + text}, parsed.String())
			require.True(t, parsed >= 0 && parsed <= 24*60)
		}
	})
}
