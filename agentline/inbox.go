package agentline

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

const messagePrefix = "agentline/message/" // the task's position: Message

// Message is an entry in the owner's inbox. Its texts are the caller's own words.
type Message struct {
	ID         string    `json:"id"`
	Skill      string    `json:"skill"` // LeaveMessage or RequestCallback
	Text       string    `json:"text"`
	From       string    `json:"from,omitzero"`
	OnBehalfOf string    `json:"onBehalfOf,omitzero"`
	Callback   string    `json:"callback,omitzero"`
	Urgency    string    `json:"urgency,omitzero"`
	Caller     Caller    `json:"caller"`
	TaskID     string    `json:"taskId"`
	At         time.Time `json:"at"`
}

// Messages lists the owner's inbox.
func (l *Line) Messages(ctx context.Context, request storage.PageRequest) (storage.Page[Message], error) {
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) (storage.Page[Message], error) {
		return storage.LoadPage[Message](r, messagePrefix, request)
	})
}

type messageArgs struct {
	Text       string `json:"text" jsonschema:"The message."`
	From       string `json:"from,omitzero" jsonschema:"Who it is from."`
	OnBehalfOf string `json:"onBehalfOf,omitzero" jsonschema:"The person you act for."`
	Callback   string `json:"callback,omitzero" jsonschema:"How the owner can reach them."`
}

type callbackArgs struct {
	Reason     string `json:"reason" jsonschema:"What the call is about."`
	Urgency    string `json:"urgency,omitzero"`
	Callback   string `json:"callback,omitzero" jsonschema:"The number or address to call."`
	OnBehalfOf string `json:"onBehalfOf,omitzero" jsonschema:"The person you act for."`
}

type delivery struct {
	Delivered bool   `json:"delivered"`
	Ref       string `json:"ref"`
}

func (l *Line) leaveMessage(args messageArgs) (work, error) {
	return l.deliver("left a message", Message{Text: args.Text, From: args.From, OnBehalfOf: args.OnBehalfOf, Callback: args.Callback}), nil
}

func (l *Line) requestCallback(args callbackArgs) (work, error) {
	return l.deliver("asks for a callback", Message{
		Text: args.Reason, OnBehalfOf: args.OnBehalfOf, Callback: args.Callback, Urgency: cmp.Or(args.Urgency, "normal"),
	}), nil
}

func (l *Line) deliver(summary string, message Message) work {
	message.ID = ids.New(l.config.Rand, "msg_", 12)
	return work{apply: func(tx storage.Tx, task *record) (jsontext.Value, error) {
		message.Skill, message.Caller, message.TaskID, message.At = task.Skill, task.Caller, task.ID, l.now()
		message.OnBehalfOf = cmp.Or(message.OnBehalfOf, task.Caller.Claims.OnBehalfOf)
		if err := storage.Save(tx, messagePrefix+task.ordinal(), &message); err != nil {
			return nil, err
		}
		if err := l.queueAlert(tx, l.alert(AlertMessage, task.call(), summary, message.Text)); err != nil {
			return nil, err
		}
		return encodeResult(delivery{Delivered: true, Ref: message.ID})
	}}
}
