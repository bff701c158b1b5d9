package recovery_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

var (
	origin  = recovery.Origin{PlanID: "p", ConversationID: "c", Generation: "g1"}
	stepIDs = []string{"s1", "s2"}
	both    = recovery.Support{Leave: true, Keep: true}
)

// TestScripts runs testdata/*.txt. Each script starts from a draft, and the state is
// saved and reloaded around every line. A line is "event words -> expectations":
//
//	from=NAME, aim=type:id, path=value    build an intent from another state's view, or alter it
//	result [key,key] path=value path=     what the answer has; nothing after = means absent
//	unchanged                             the stored state is as it was
//	reply-of=NAME                         the whole answer is the one that led to that state, but for what a replay adds
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	named, replies := map[string]string{}, map[string]object{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, block := range strings.Split("\n"+string(text), "\n== ")[1:] {
			title, lines, _ := strings.Cut(block, "\n")
			s := script{T: t, named: named, replies: replies, stored: encode(t, recovery.New(origin))}
			for line := range strings.Lines(lines) {
				s.where = fmt.Sprintf("%s: %s: %s", file, title, strings.TrimSpace(line))
				s.run(line)
			}
			named[title], replies[title] = s.stored, s.reply
		}
	}
}

type script struct {
	*testing.T
	named          map[string]string
	replies        map[string]object
	where          string
	before, stored string
	answer, reply  object
}

func (s *script) run(line string) {
	event, expected, _ := strings.Cut(line, "->")
	switch words := strings.Fields(event); {
	case len(words) == 0:
	case words[0] == "given":
		s.stored = s.named[words[1]]
	case words[0] == "same-as":
		assert.Equal(s, s.named[words[1]], s.stored, s.where)
	case words[0] == "state":
		s.answer, expected = s.view(), strings.Join(words[1:], " ")
	default:
		state := decode[*recovery.State](s, s.stored)
		s.answer = s.apply(state, words[0], words[1:])
		s.reply, s.before, s.stored = s.answer, s.stored, encode(s, state)
	}
	for word := range strings.FieldsSeq(expected) {
		path, want, isMember := strings.Cut(word, "=")
		switch {
		case word == "unchanged":
			assert.Equal(s, s.before, s.stored, s.where)
		case path == "reply-of":
			assert.Equal(s, s.replies[want].asStored(), s.answer.asStored(), s.where)
		case isMember:
			assert.Equal(s, want, s.answer.get(path), "%s\n%s", s.where, path)
		case word[0] == '[':
			assert.Equal(s, word, "["+s.answer.get("keys")+"]", s.where)
		default:
			assert.Equal(s, word, s.answer.get("result"), s.where)
		}
	}
}

func (s *script) view() object {
	state := decode[*recovery.State](s, s.stored)
	view := decode[object](s, encode(s, state.View()))
	var truths []any
	for _, step := range state.View().Steps {
		truths = append(truths, step.Truth)
	}
	view["truths"] = truths
	if state.Sealed() {
		view["effect"] = state.Kept.KeepEffect
	}
	return view
}

func (s *script) apply(state *recovery.State, event string, words []string) object {
	switch event {
	case "born-final":
		*state = *recovery.NewInReview(origin, recovery.Review{ID: "r1", Digest: "d1", Steps: stepIDs})
		return nil
	case "review":
		return outcome("ok", state.Review(recovery.Review{ID: words[0], Digest: words[1], Steps: stepIDs}))
	case "accept":
		acceptance, err := state.Accept(words[0], "E")
		answer := decode[object](s, encode(s, acceptance))
		answer["result"] = outcome("ok", err)["result"]
		return answer
	case "heartbeat":
		return outcome("ok", state.Heartbeat(attempt(words).ExecutionAcceptance))
	case "admit":
		progress, err := state.Admit(attempt(words))
		return outcome([]string{"unstarted", "in-flight", "succeeded", "failed"}[progress], err)
	case "commit":
		return outcome("ok", state.Commit(attempt(words)))
	case "report":
		first, err := state.Report(attempt(words), words[1] == "applied")
		return outcome(map[bool]string{true: "first", false: "known"}[first], err)
	case "contradict":
		return object{"result": state.Contradict(words[0])}
	case "host-stop":
		return object{"result": state.Stop(recovery.CauseConnectionLost)}
	default:
		return s.resolve(state, recovery.Kind(event), words)
	}
}

func (s *script) resolve(state *recovery.State, kind recovery.Kind, words []string) object {
	build := func(from *recovery.State) object {
		return decode[object](s, encode(s, from.View().Intent("p", kind, recovery.CauseUser, "host")))
	}
	request, support := build(state), both
	for _, word := range words {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "from":
			request = build(decode[*recovery.State](s, s.named[value]))
		case "aim":
			targetType, id, _ := strings.Cut(value, ":")
			request["target"] = object{"type": targetType, "id": id}
		case "other-digest":
			request.set("acknowledgment.evidenceDigest", strings.Repeat("x", 43))
		case "unsupported":
			support = recovery.Support{}
		default:
			request.set(name, value)
		}
	}
	parsed, err := recovery.ParseIntent([]byte(encode(s, request)))
	require.NoError(s, err, s.where)
	reply, _ := state.Resolve(parsed, support)
	return decode[object](s, encode(s, reply))
}

func attempt(words []string) recovery.Attempt {
	a := recovery.Attempt{ExecutionAcceptance: recovery.ExecutionAcceptance{PlanID: "p", ExecutionID: "E", Fence: 1}}
	for _, word := range words {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "s1", "s2", "s3":
			a.Position, a.Operation = int(name[1]-'1'), name
		case "plan":
			a.PlanID = value
		case "execution":
			a.ExecutionID = value
		case "fence":
			a.Fence, _ = strconv.ParseInt(value, 10, 64)
		case "operation":
			a.Operation = value
		}
	}
	return a
}

func outcome(success string, err error) object {
	if err != nil {
		return object{"result": err.Error()}
	}
	return object{"result": success}
}

// An object is JSON, addressed by dotted paths.
type object map[string]any

func (o object) get(path string) string {
	name, rest, nested := strings.Cut(path, ".")
	switch value := o[name].(type) {
	case nil:
		return ""
	case []any:
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(value), "[]"), " ", ",")
	case map[string]any:
		if nested {
			return object(value).get(rest)
		}
	}
	return fmt.Sprint(o[name])
}

func (o object) asStored() object {
	stored := maps.Clone(o)
	for _, added := range []string{"correlation", "requestKey", "finalHistory"} {
		delete(stored, added)
	}
	return stored
}

func (o object) set(path, value string) {
	if name, rest, nested := strings.Cut(path, "."); nested {
		object(o[name].(map[string]any)).set(rest, value)
	} else if number, err := strconv.Atoi(value); err == nil {
		o[name] = number
	} else {
		o[name] = value
	}
}

func encode(t require.TestingT, value any) string {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}

func decode[T any](t require.TestingT, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}
