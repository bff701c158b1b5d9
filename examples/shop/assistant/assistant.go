// Package assistant is a waypoint.Assistant with no language model. It picks one of
// the shop's flows by its tags, and knows a few sentences of its own.
package assistant

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

// wordPause makes a reply arrive as a model's would, and leaves time to stop it.
const wordPause = 25 * time.Millisecond

// Assistant answers from Flows.
type Assistant struct{ Flows []flow.Flow }

// A reply is one turn, with the products that the user may be talking about.
type reply struct {
	*waypoint.Turn
	flows    []flow.Flow
	products []catalog.Product // the host has left out every field that is not low
}

// Reply implements waypoint.Assistant.
func (a Assistant) Reply(ctx context.Context, turn *waypoint.Turn) error {
	r := reply{Turn: turn, flows: a.Flows}
	listed, err := turn.Read(ctx, "products.list", nil)
	if err == nil {
		err = json.Unmarshal(listed, &r.products)
	}
	if err != nil {
		return err
	}
	r.products = slices.DeleteFunc(r.products, func(p catalog.Product) bool { return p.Archived })
	if turn.Answer != nil {
		return r.takeAnswer(ctx)
	}
	return r.takeText(ctx, turn.Text)
}

func (r reply) takeText(ctx context.Context, text string) error {
	said := sentence(strings.ToLower(text))
	switch percent, isSale := said.percent(); {
	case isSale:
		return r.holdSale(ctx, said, percent)
	case said.has("low", "report"):
		return r.reportStock(ctx)
	}
	for _, f := range r.flows {
		if said.has(f.Tags...) {
			return r.startFlow(ctx, f, r.guess(f, said))
		}
	}
	return r.introduce(ctx)
}

func (r reply) takeAnswer(ctx context.Context) error {
	var chosen []string
	if json.Unmarshal(r.Answer.Values["answer"], &chosen) == nil {
		return r.restock(ctx, chosen)
	}
	title, err := r.answeredCard(ctx)
	if err != nil {
		return err
	}
	for _, f := range r.flows {
		switch {
		case f.ID == r.Answer.ActionID:
			return r.startFlow(ctx, f, nil)
		case f.Title == title:
			var typed map[string]string
			if err := json.Unmarshal(waypoint.Value(r.Answer.Values), &typed); err != nil {
				return err
			}
			return r.runFlow(ctx, f, typed)
		}
	}
	return r.introduce(ctx)
}

func (r reply) answeredCard(ctx context.Context) (title string, err error) {
	history, err := r.History(ctx)
	for _, message := range history {
		for _, block := range message.Blocks {
			if block.Answer != nil && block.Answer.BlockID == r.Answer.BlockID {
				title = block.Fallback
			}
		}
	}
	return title, err
}

func (r reply) introduce(ctx context.Context) error {
	var actions []waypoint.Action
	for _, f := range r.flows {
		actions = append(actions, waypoint.Action{ID: f.ID, Label: f.Title})
	}
	return r.say(ctx, "I have **no language model**. I work from this shop's flows, and pick one by the words that you use.",
		waypoint.Block{Fallback: "Name one of the flows.", Body: waypoint.Buttons{Actions: actions}},
		waypoint.Block{Fallback: "Try: take 15% off the teapot.", Body: waypoint.Details{Summary: "Sentences that I understand", Blocks: []waypoint.Block{
			{Fallback: "Try: take 15% off the teapot.", Body: waypoint.List{Items: []string{
				"Take 15% off the teapot and the tray", "Take 10% off everything for 2 minutes", "Restock the bowl to 30", "Set the cost of the mug to 7",
			}}},
			{Fallback: "I only propose.", Body: waypoint.Markdown{Text: "I only ever **propose**. The shop words the review itself, and runs nothing until you confirm."}},
		}}})
}

// say streams text word by word, then shows the blocks.
func (r reply) say(ctx context.Context, text string, blocks ...waypoint.Block) error {
	for word := range strings.SplitAfterSeq(text, " ") {
		if err := r.Say(word); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wordPause):
		}
	}
	for _, block := range blocks {
		if err := r.Show(block); err != nil {
			return err
		}
	}
	return nil
}

func (r reply) propose(ctx context.Context, proposal waypoint.Proposal) error {
	_, err := r.Propose(ctx, proposal)
	if problem, refused := errors.AsType[*waypoint.Problem](err); refused && problem.Detail != "" {
		return r.Show(notice("error", "The shop refused that: "+problem.Detail+"."))
	}
	return err
}

func notice(tone, text string) waypoint.Block {
	return waypoint.Block{Fallback: text, Body: waypoint.Notice{Text: text, Tone: tone}}
}

func update[T any](product catalog.Product, field string, value T) waypoint.Change {
	return waypoint.Change{
		Operation: "products.update", Rows: []string{product.ID}, Values: waypoint.Values{field: waypoint.Value(value)},
		Versions: map[string]string{product.ID: product.ETag},
	}
}
