package assistant

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/waypoint"
)

const lowStock, fullStock = 10, 40

func (r reply) reportStock(ctx context.Context) error {
	table := waypoint.Table{Columns: []string{"Product", "Price", "In stock"}}
	choice := waypoint.Choice{Mode: waypoint.ChooseMany}
	var scarcest waypoint.RouteLink
	least := lowStock
	for _, p := range r.products {
		if p.Stock < lowStock {
			table.Rows = append(table.Rows, []jsontext.Value{waypoint.Value(p.Name), waypoint.Value(p.Price.String()), waypoint.Value(p.Stock)})
			choice.Options = append(choice.Options, p.Name)
		}
		if p.Stock < least {
			least, scarcest = p.Stock, waypoint.RouteLink{Label: "Open " + p.Name, Route: "/#edit/" + p.ID}
		}
	}
	if len(table.Rows) == 0 {
		return r.say(ctx, "", notice("info", fmt.Sprintf("Nothing is low: there are at least %d of everything.", lowStock)))
	}
	if err := r.Cite(waypoint.Source{ID: "products", Title: "Product list", URL: "/api/products"}); err != nil {
		return err
	}
	return r.say(ctx, fmt.Sprintf("These have fewer than %d left [1].", lowStock),
		waypoint.Block{Fallback: fmt.Sprintf("%d of the products are low.", len(table.Rows)), Body: table},
		waypoint.Block{Fallback: scarcest.Label, Body: scarcest},
		waypoint.Block{Fallback: "Restock", Body: waypoint.Card{Title: "Restock", Blocks: []waypoint.Block{
			{Fallback: fmt.Sprintf("Which should go back up to %d?", fullStock), Body: choice},
		}}})
}

func (r reply) restock(ctx context.Context, names []string) error {
	var proposal waypoint.Proposal
	for _, product := range r.products {
		if slices.Contains(names, product.Name) {
			proposal.Changes = append(proposal.Changes, update(product, "stock", fullStock))
		}
	}
	if len(proposal.Changes) == 0 {
		return r.say(ctx, "Then I will leave the stock as it is.")
	}
	if err := r.say(ctx, "Here is the plan."); err != nil {
		return err
	}
	return r.propose(ctx, proposal)
}
