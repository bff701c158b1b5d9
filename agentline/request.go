package agentline

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

// Request asks for a skill.
type Request struct {
	Caller Caller
	Skill  string
	Args   jsontext.Value // a JSON object

	ContextID   string // groups tasks; made up when empty
	MessageID   string // if set, repeating the same request gives the same task
	UpgradeCode string // from [Line.IssueUpgradeCode]
}

// job is a task together with what carries it out.
type job struct {
	task  record
	skill *offered
	work  work
}

// check turns a request into a job that is not yet decided or stored.
func (l *Line) check(request Request) (*job, error) {
	skill := l.skills[request.Skill]
	if skill == nil {
		return nil, fmt.Errorf("%w: %.80q", ErrUnknownSkill, request.Skill)
	}
	caller := request.Caller
	if strings.HasPrefix(caller.Identity.ID, "oauth:") {
		caller.Claims = Claims{OnBehalfOf: caller.Claims.OnBehalfOf} // its registration and grant say the rest
	}
	if err := checkTexts(
		text{"agent.vendor", caller.Claims.Vendor, 64},
		text{"agent.name", caller.Claims.Name, 80},
		text{"agent.onBehalfOf", caller.Claims.OnBehalfOf, 80},
		text{"contextId", request.ContextID, 80},
	); err != nil {
		return nil, err
	}
	args, err := skill.parse(request.Args)
	var bound work
	if err == nil {
		bound, err = skill.bind(args)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidArgs, err)
	}

	task := record{Task: Task{
		ID:        ids.New(l.config.Rand, "task_", 12),
		ContextID: request.ContextID,
		Skill:     request.Skill,
		Caller:    caller,
		Args:      args,
		CreatedAt: l.now(),
	}}
	if task.ContextID == "" {
		task.ContextID = ids.New(l.config.Rand, "ctx_", 12)
	}
	if !skill.publicArgs {
		task.ArgsSalt = ids.New(l.config.Rand, "", 22)
	}
	if request.MessageID != "" || caller.Tier() == Verified {
		task.Content = storage.Digest(request.Skill, string(args), request.ContextID, request.UpgradeCode, caller.Claims.OnBehalfOf)
	}
	if request.MessageID != "" {
		task.Replay = storage.Digest(caller.quota(), caller.Label(), request.MessageID, task.Content)
	}
	return &job{task: task, skill: skill, work: bound}, nil
}

type text struct {
	name, value string
	maxLength   int
}

func checkTexts(texts ...text) error {
	for _, t := range texts {
		if !utf8.ValidString(t.value) {
			return invalidf("%s is not valid UTF-8", t.name)
		}
		if utf8.RuneCountInString(t.value) > t.maxLength {
			return invalidf("%s is over %d characters", t.name, t.maxLength)
		}
	}
	return nil
}
