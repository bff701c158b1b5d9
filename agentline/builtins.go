package agentline

import (
	"context"
	"fmt"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// The ids of the built-in skills.
const (
	LeaveMessage       = "leave_message"
	RequestCallback    = "request_callback"
	CheckAvailability  = "check_availability"
	ProposeMeeting     = "propose_meeting"
	UrgentPatchThrough = "urgent_patch_through"
)

const ringTimeout = 10 * time.Second

// Builtins turns on the five skills of a person's line. The zero value works.
type Builtins struct {
	// Hours apply until the owner sets others. Nil is Monday to Friday, 09:00 to 17:00 UTC.
	Hours *WorkingHours

	// Calendar knows when else the owner is busy. With nil, only the line's own meetings count.
	Calendar Calendar

	// Notifier rings the owner for an urgent call. With nil, those fail and say so.
	Notifier Notifier
}

func (l *Line) builtins() []Skill {
	return []Skill{
		define[messageArgs, delivery](LeaveMessage, "Leave a message in the owner's inbox.", Allow,
			builtin("Leave a message", Allow, length("text", 1, 2000), length("from", 0, 80)), l.leaveMessage),
		define[callbackArgs, delivery](RequestCallback, "Ask the owner to call back.", Allow,
			builtin("Request a callback", Allow, length("reason", 1, 500), RefineSchema(func(s *jsonschema.Schema) {
				s.Properties["urgency"].Enum = []any{"low", "normal", "high"}
			})), l.requestCallback),
		define[availabilityArgs, availability](CheckAvailability, "List times when the owner is free to meet. Nothing but free and busy is disclosed.", Allow,
			builtin("Check availability", StepUp, ReadOnly(), between("durationMin", minMeeting, maxMeeting), between("days", 1, 14), RefineSchema(func(s *jsonschema.Schema) {
				s.Properties["days"].Default = fmt.Append(nil, defaultDays)
			})), l.checkAvailability),
		define[meetingArgs, confirmation](ProposeMeeting, "Propose a meeting with the owner, and book it if it is accepted and the time is free.", StepUp,
			builtin("Propose a meeting", StepUp, length("start", 0, 40), between("durationMin", minMeeting, maxMeeting), length("topic", 1, 200), RefineSchema(func(s *jsonschema.Schema) {
				s.Properties["start"].Format = "date-time"
			})), l.proposeMeeting),
		NewSkill(UrgentPatchThrough, "Ring the owner now, for something that cannot wait.", StepUp, l.ring,
			builtin("Urgent patch-through", Deny, Timeout(ringTimeout), length("reason", 1, 500))...),
	}
}

// builtin adds what the five have in common to one's own options.
func builtin(title string, declared Decision, own ...SkillOption) []SkillOption {
	return append(own, Title(title), OpenToAnonymous(declared), PublicArgs(), length("onBehalfOf", 0, 80), length("callback", 0, 80),
		func(s *Skill) { s.info.Builtin = true })
}

// length limits a text argument, if the skill has it.
func length(name string, shortest, longest int) SkillOption {
	return RefineSchema(func(s *jsonschema.Schema) {
		if property := s.Properties[name]; property != nil {
			property.MaxLength = &longest
			if shortest > 0 {
				property.MinLength = &shortest
			}
		}
	})
}

func between(name string, least, most float64) SkillOption {
	return RefineSchema(func(s *jsonschema.Schema) { s.Properties[name].Minimum, s.Properties[name].Maximum = &least, &most })
}

type urgentArgs struct {
	Reason     string `json:"reason" jsonschema:"Why this cannot wait."`
	OnBehalfOf string `json:"onBehalfOf,omitzero" jsonschema:"The person you act for."`
	Callback   string `json:"callback,omitzero" jsonschema:"How the owner can reach them."`
}

type ringing struct {
	Ringing bool   `json:"ringing"`
	Note    string `json:"note"`
}

func (l *Line) ring(ctx context.Context, call Call, args urgentArgs) (ringing, error) {
	notifier := l.config.Builtins.Notifier
	if notifier == nil {
		return ringing{}, Publicf("this line has no way to ring its owner; leave a message instead")
	}
	text := args.Reason
	if args.OnBehalfOf != "" {
		text += "\nOn behalf of: " + args.OnBehalfOf
	}
	if args.Callback != "" {
		text += "\nCall back: " + args.Callback
	}
	if err := notifier.Notify(ctx, l.alert(AlertUrgent, call, "needs you urgently", text)); err != nil {
		return ringing{}, fmt.Errorf("%w: %w", Publicf("the owner could not be rung; leave a message instead"), err)
	}
	return ringing{Ringing: true, Note: "The owner has been alerted."}, nil
}
