package waypoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// FormFiller is an [Assistant] that also drafts values for a form. Nothing is saved
// this way, and only the manifest's low fields are asked for.
type FormFiller interface {
	// FillForm returns a value for exactly the fields that were requested.
	FillForm(ctx context.Context, form FormTurn) (map[string]FormFillValue, error)
}

// FormTurn is one request to a [FormFiller].
type FormTurn struct {
	Principal      string
	ConversationID string
	Subject        FormSubject
	FormFillRequest
}

// formContext checks the form members of a request to create a conversation.
func (s Session) formContext(ctx context.Context, request CreateConversation) (FormContext, error) {
	form := request.FormContext
	switch {
	case form == FormContext{}:
		return form, nil
	case !s.host.has(CapFormFill) || request.Protocol != version11:
		return form, invalidRequest("form fill needs protocol 1.1 and a host that offers it")
	case request.ClientCreationID == "" || form.Mode != modeFormFill && (form.Mode != "" || form.ParentConversationID == ""):
		return form, invalidRequest("a form conversation needs the mode form-fill and a clientCreationId")
	case !form.Subject.valid():
		return form, invalidRequest("a subject needs a key, a resource, a known state and, if bound, a record")
	case len(Value(form)) > maxFormContext:
		return form, invalidRequest("a subject and a field take at most %d bytes", maxFormContext)
	case (form.ParentConversationID == "") != (form.Field == ""):
		return form, invalidRequest("parentConversationId and field go together")
	case form.ParentConversationID == "":
		return form, nil
	}
	parent, err := s.Summary(ctx, form.ParentConversationID)
	if errors.Is(err, ErrNotFound) || err == nil && parent.subjectKey() != form.Subject.Key {
		err = invalidRequest("the parent must be a form conversation with the same subject")
	}
	form.Mode, form.Subject = parent.Mode, parent.Subject
	return form, err
}

func (s *FormSubject) valid() bool {
	return s != nil && filled(s.Key, s.Resource) && (s.State == "pending" || s.State == "unlinked" || s.State == "bound" && s.Record != "")
}

// BindSubject ties a user's conversations about a form to the record that the form
// was saved as. With no record, it unlinks them.
func (h *Host) BindSubject(ctx context.Context, principal, subjectKey, record string) error {
	if subjectKey == "" {
		return invalidRequest("a subject key is required")
	}
	about, err := h.Session(principal).conversations(ctx, subjectKey)
	for i := range about {
		err = errors.Join(err, h.changeConversation(ctx, principal, about[i].ID, func(tx storage.Tx, c *conversation) error {
			c.Subject.State, c.Subject.Record = "bound", record
			if record == "" {
				c.Subject.State = "unlinked"
			}
			announce(tx, c.ID, staleConversation)
			return nil
		}))
	}
	return err
}

func (s Session) requestFormFill(ctx context.Context, form Summary, request FormFillRequest) (effect, error) {
	if len(request.Fields) == 0 || !filled(request.Attachments...) {
		return effect{}, invalidRequest("a form-fill request needs a field, and no empty attachment")
	}
	permitted, err := s.host.Operations(ctx, s.principal)
	if err != nil {
		return effect{}, err
	}
	seen := map[string]bool{}
	for _, field := range request.Fields {
		low := func(o Operation) bool { return o.Resource == form.Subject.Resource && o.Fields[field.Name] == Low }
		guarded := func(o Operation) bool {
			return o.Resource == form.Subject.Resource && cmp.Or(o.Fields[field.Name], Low) != Low
		}
		switch {
		case field.Tier != Low || !slices.ContainsFunc(permitted, low) || slices.ContainsFunc(s.host.config.Manifest, guarded):
			return effect{}, invalidRequest("the field %q cannot be drafted", clip(field.Name, 100))
		case seen[field.Name]:
			return effect{}, invalidRequest("the field %q is asked for twice", field.Name)
		case form.Field != "" && (field.Name != form.Field || cmp.Or(request.Field, form.Field) != form.Field):
			return effect{}, invalidRequest("this conversation drafts only the field %q", form.Field)
		}
		seen[field.Name] = true
	}
	return effect{apply: func(tx storage.Tx, c *conversation) error {
		if err := s.host.checkRoom(c); err != nil {
			return err
		}
		return s.ask(tx, c, prompt{Form: &request})
	}}, nil
}

func (w *writer) fillForm(ctx context.Context, subject FormSubject, request FormFillRequest) error {
	if err := w.begin(); err != nil {
		return err
	}
	filler, ok := w.host.config.Assistant.(FormFiller)
	if !ok {
		return errors.New("the assistant fills no forms")
	}
	asked := slices.Clone(request.Fields)
	drafted, err := filler.FillForm(ctx, FormTurn{w.principal, w.conversationID, subject, request})
	if err != nil {
		return err
	}
	if len(drafted) != len(asked) {
		return fmt.Errorf("FillForm gave %d values for %d fields", len(drafted), len(asked))
	}
	result := FormFill{RequestID: request.RequestID, Values: map[string]FormFillValue{}}
	for _, field := range asked {
		value, given := drafted[field.Name]
		if value.Validation.Status == "" {
			value.Validation.Status = "valid"
			if len(value.Validation.Messages) > 0 {
				value.Validation.Status = "invalid"
			}
		}
		if !given || value.Validation.Status != "valid" && value.Validation.Status != "invalid" {
			return fmt.Errorf("FillForm gave no usable value for %q", field.Name)
		}
		value.Label = cmp.Or(value.Label, field.Label)
		result.Values[field.Name] = value
	}
	return w.addBlock(Block{Fallback: "Drafted values for the form.", Body: result}, len(Value(result)))
}
