package waypoint

import "github.com/go-json-experiment/json/jsontext"

// Role is who wrote a message.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// Status is how far an assistant's message has come.
type Status string

// The statuses of a message.
const (
	StatusWriting     Status = "writing"
	StatusCompleted   Status = "completed"
	StatusFailed      Status = "failed"
	StatusUnavailable Status = "unavailable"
	StatusStopped     Status = "stopped"
)

// Message is one version of a message.
type Message struct {
	ID              string   `json:"id"`
	ClientMessageID string   `json:"clientMessageId,omitzero"`
	Role            Role     `json:"role"`
	Content         string   `json:"content"`
	Blocks          []Block  `json:"blocks"`
	CreatedAt       int64    `json:"createdAt"` // Unix milliseconds
	Status          Status   `json:"status,omitzero"`
	VersionIndex    int      `json:"versionIndex,omitzero"`
	VersionCount    int      `json:"versionCount,omitzero"`
	Sources         []Source `json:"sources,omitzero"`
}

// Source is something that a reply drew on. "[n]" in its text cites the nth.
type Source struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Summary is a conversation without its messages.
type Summary struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	FormContext
}

// FormContext is set on a conversation that drafts values for a form.
type FormContext struct {
	Mode                 string       `json:"mode,omitzero"` // "form-fill"
	Subject              *FormSubject `json:"subject,omitzero"`
	ParentConversationID string       `json:"parentConversationId,omitzero"`
	Field                string       `json:"field,omitzero"` // the one field that a child conversation redoes
}

// Conversation is the selected branch of a conversation, oldest message first.
type Conversation struct {
	Protocol string `json:"protocol"`
	Summary
	Messages    []Message `json:"messages"`
	ReplyStatus Status    `json:"replyStatus,omitzero"` // of a reply that failed before it wrote anything
}

// CreateConversation asks for a new conversation.
type CreateConversation struct {
	Protocol string `json:"protocol"`
	Title    string `json:"title"`
	FormContext
	ClientCreationID string `json:"clientCreationId,omitzero"`
}

// FormSubject is the form that a conversation is about.
type FormSubject struct {
	Key      string `json:"key"`
	Resource string `json:"resource"`
	Label    string `json:"label"`
	Route    string `json:"route"`
	State    string `json:"state"` // pending, bound or unlinked
	Record   string `json:"record,omitzero"`
}

// FormFillRequest asks for drafts of some of a form's fields.
type FormFillRequest struct {
	RequestID   string          `json:"requestId"`
	Text        string          `json:"text"`
	References  []string        `json:"references"`  // plain text, never fetched by the host
	Attachments []string        `json:"attachments"` // the client's word alone: check that each upload is this user's
	Field       string          `json:"field,omitzero"`
	Fields      []FormFillField `json:"fields"`
}

// FormFillField is a field to draft, with the value that it has now.
type FormFillField struct {
	Name  string         `json:"name"`
	Label string         `json:"label"`
	Tier  Tier           `json:"tier"`
	Value jsontext.Value `json:"value"`
}

// FormFillValue is the draft of one field.
type FormFillValue struct {
	Label      string         `json:"label,omitzero"` // empty is the request's
	Value      jsontext.Value `json:"value"`
	Validation FormValidation `json:"validation"`
}

// FormValidation says whether a drafted value could be saved.
type FormValidation struct {
	Status   string   `json:"status"` // valid or invalid; empty is valid unless there are Messages
	Messages []string `json:"messages"`
	Guidance string   `json:"guidance,omitzero"`
}

// MessageCommand edits, regenerates, selects a version of, or rates a message.
type MessageCommand struct {
	ClientReplyID string `json:"clientReplyId"`
	Content       string `json:"content,omitzero"` // edit
	Index         int    `json:"index,omitzero"`   // select
	Rating        string `json:"rating,omitzero"`  // feedback: positive or negative
}
