package waypoint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

func (s Session) answerCard(answer CardAnswer) effect {
	return effect{apply: func(tx storage.Tx, c *conversation) error {
		n, card, block, err := c.findBlock(tx, answer.BlockID)
		switch {
		case err != nil:
			return err
		case block == nil:
			return refused("block").because("the conversation shows no such block")
		case card.Answer != nil:
			return refused("answered").because("the card already has its answer")
		}
		if err := checkAnswer(block.Body, answer); err != nil {
			return refused("answer").because("%v", err)
		}
		if err := s.host.checkRoom(c); err != nil {
			return err
		}
		card.Answer = &answer
		announce(tx, c.ID, staleConversation)
		return errors.Join(c.saveNode(tx, n), s.ask(tx, c, prompt{Answer: &answer}))
	}}
}

// findBlock looks on the selected branch for a block and the card that it is part of.
func (c *conversation) findBlock(r storage.Reader, id string) (n *node, card, block *Block, err error) {
	number, found, err := storage.Load[int](r, c.named("block", id))
	if err != nil || !found {
		return nil, nil, nil, err
	}
	if c.Branched {
		nodes, err := c.tree(r)
		if err != nil || !slices.Contains(nodes.branch(c.Tip), &nodes[number-1]) {
			return nil, nil, nil, err
		}
	}
	if n, err = c.node(r, number); err != nil {
		return nil, nil, nil, err
	}
	for i := range n.Message.Blocks {
		for block := range n.Message.Blocks[i].walk {
			if block.ID == id {
				return n, &n.Message.Blocks[i], block, nil
			}
		}
	}
	return nil, nil, nil, nil
}

// checkAnswer says why a block does not take an answer.
func checkAnswer(body BlockBody, answer CardAnswer) error {
	switch body := body.(type) {
	case Extension:
		return nil
	case Buttons:
		offered := func(action Action) bool { return action.ID == answer.ActionID }
		return need(slices.ContainsFunc(body.Actions, offered), "the block offers no such action")
	case Form:
		return errors.Join(need(answer.Kind == "form", "the block has no actions"), body.accepts(answer.Values))
	case Choice:
		return need(len(answer.Values) == 1 && body.accepts(answer.Values["answer"]), "the block offers no such option")
	default:
		return errors.New("the block takes no answer")
	}
}

func (f Form) accepts(values Values) error {
	known := 0
	for _, field := range f.Fields {
		value, given := values[field.Name]
		content, isText := text(value)
		switch {
		case given && !isText:
			return fmt.Errorf("the field %q must be text", field.Name)
		case field.Required && content == "":
			return fmt.Errorf("the field %q is required", field.Name)
		case given:
			known++
		}
	}
	return need(known >= len(values), "the form has no such field")
}

func (c Choice) accepts(answer jsontext.Value) bool {
	if c.Mode == ChooseMany {
		var picked []string
		unknown := func(option string) bool { return !slices.Contains(c.Options, option) }
		return answer.Kind() == '[' && json.Unmarshal(answer, &picked) == nil && !slices.ContainsFunc(picked, unknown)
	}
	picked, _ := text(answer)
	return c.Mode == ChooseText && picked != "" || slices.Contains(c.Options, picked)
}
