package waypoint

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Block is a piece of a message that is more than text. A top-level block with all
// that is nested in it is a card, and a card takes one answer.
type Block struct {
	ID       string // the host makes one if it is empty, and changes one that the conversation already has
	Fallback string // plain text for a client that does not know the type; a Choice's question
	Body     BlockBody
	Answer   *CardAnswer // set by the host, on the top-level block
}

// BlockBody is one of [Markdown], [Card], [Details], [List], [Table], [Form],
// [Choice], [Buttons], [Diff], [PlanLink], [RouteLink], [Notice], [FormFill] and [Extension].
type BlockBody interface {
	blockType() string
	check() error
}

type (
	// Markdown is formatted text.
	Markdown struct {
		Text string `json:"text"`
	}

	// Card groups blocks under a title.
	Card struct {
		Title  string  `json:"title"`
		Blocks []Block `json:"blocks"`
	}

	// Details stays folded until the user opens it.
	Details struct {
		Summary string  `json:"summary"`
		Blocks  []Block `json:"blocks"`
	}

	// List is a bulleted list.
	List struct {
		Items []string `json:"items"`
	}

	// Table is rows of JSON values under column headings.
	Table struct {
		Columns []string           `json:"columns"`
		Rows    [][]jsontext.Value `json:"rows"`
	}

	// Form asks for a text in each field.
	Form struct {
		Fields []FormField `json:"fields"`
	}

	// FormField is one input of a [Form].
	FormField struct {
		Name     string `json:"name"`
		Label    string `json:"label"`
		Required bool   `json:"required,omitzero"`
		Value    string `json:"value,omitzero"` // what the field starts with
	}

	// Choice asks the question in its block's fallback.
	Choice struct {
		Mode    ChoiceMode `json:"mode"`
		Options []string   `json:"options"`
	}

	// Buttons offers actions, of which the user picks one.
	Buttons struct {
		Actions []Action `json:"actions"`
	}

	// Action is one of [Buttons].
	Action struct {
		ID    string `json:"id"`
		Label string `json:"label"`
	}

	// Diff shows two values side by side.
	Diff struct {
		Before jsontext.Value `json:"before"`
		After  jsontext.Value `json:"after"`
	}

	// PlanLink shows a plan. [Turn.Propose] adds one.
	PlanLink struct {
		PlanID string `json:"planId"`
	}

	// RouteLink leads to a page of the application.
	RouteLink struct {
		Label string `json:"label"`
		Route string `json:"route"`
	}

	// Notice is a line that stands out.
	Notice struct {
		Text string `json:"text"`
		Tone string `json:"tone,omitzero"` // info, warning or error
	}

	// FormFill holds the values that a [FormFiller] drafted.
	FormFill struct {
		RequestID string                   `json:"requestId"`
		Values    map[string]FormFillValue `json:"values"`
	}

	// Extension is a block type of the application's own, passed on untouched.
	Extension struct {
		Type string // "vendor/name"
		Body jsontext.Value
	}
)

// ChoiceMode is how a [Choice] is answered.
type ChoiceMode string

// The modes of a [Choice].
const (
	ChooseOne  ChoiceMode = "single"
	ChooseMany ChoiceMode = "multi"
	ChooseText ChoiceMode = "text"
)

// CardAnswer is the user's answer to a card.
type CardAnswer struct {
	Kind          string `json:"kind"` // action or form
	ClientReplyID string `json:"clientReplyId"`
	BlockID       string `json:"blockId"`
	ActionID      string `json:"actionId,omitzero"`
	Values        Values `json:"values,omitzero"` // for a Choice, under "answer"; given to the assistant only
}

func (Markdown) blockType() string    { return "markdown" }
func (Card) blockType() string        { return "card" }
func (Details) blockType() string     { return "details" }
func (List) blockType() string        { return "list" }
func (Table) blockType() string       { return "table" }
func (Form) blockType() string        { return "form" }
func (Choice) blockType() string      { return "choice" }
func (Buttons) blockType() string     { return "buttons" }
func (Diff) blockType() string        { return "diff" }
func (PlanLink) blockType() string    { return "plan" }
func (RouteLink) blockType() string   { return "route-link" }
func (Notice) blockType() string      { return "notice" }
func (FormFill) blockType() string    { return "form.fill" }
func (e Extension) blockType() string { return e.Type }

var blockBodies = map[string]func([]byte) (BlockBody, error){
	"markdown":   decodeBody[Markdown],
	"card":       decodeBody[Card],
	"details":    decodeBody[Details],
	"list":       decodeBody[List],
	"table":      decodeBody[Table],
	"form":       decodeBody[Form],
	"choice":     decodeBody[Choice],
	"buttons":    decodeBody[Buttons],
	"diff":       decodeBody[Diff],
	"plan":       decodeBody[PlanLink],
	"route-link": decodeBody[RouteLink],
	"notice":     decodeBody[Notice],
	"form.fill":  decodeBody[FormFill],
}

func decodeBody[Body BlockBody](data []byte) (BlockBody, error) {
	var body Body
	err := json.Unmarshal(data, &body)
	return body, err
}

type wireBlock[Body any] struct {
	Type     string      `json:"type"`
	ID       string      `json:"id"`
	Fallback string      `json:"fallback"`
	Body     Body        `json:"body"`
	Answered bool        `json:"answered,omitzero"`
	Answer   *CardAnswer `json:"answer,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (b Block) MarshalJSON() ([]byte, error) {
	if b.Body == nil {
		return nil, errNoBody
	}
	wire := wireBlock[any]{b.Body.blockType(), b.ID, b.Fallback, b.Body, b.Answer != nil, b.Answer}
	if extension, ok := b.Body.(Extension); ok {
		wire.Body = extension.Body
	}
	return json.Marshal(&wire, json.Deterministic(true))
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Block) UnmarshalJSON(data []byte) (err error) {
	var wire wireBlock[jsontext.Value]
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*b = Block{ID: wire.ID, Fallback: wire.Fallback, Body: Extension{wire.Type, wire.Body}, Answer: wire.Answer}
	if decode, known := blockBodies[wire.Type]; known {
		b.Body, err = decode(wire.Body)
	}
	return err
}

func (b *Block) children() []Block {
	switch body := b.Body.(type) {
	case Card:
		return body.Blocks
	case Details:
		return body.Blocks
	}
	return nil
}

// walk yields the block and all that is nested in it.
func (b *Block) walk(yield func(*Block) bool) { b.visit(yield) }

func (b *Block) visit(yield func(*Block) bool) bool {
	more, children := yield(b), b.children()
	for i := 0; more && i < len(children); i++ {
		more = children[i].visit(yield)
	}
	return more
}
