package assistant

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/waypoint"
)

func (r reply) holdSale(ctx context.Context, said sentence, percent float64) error {
	products, lasts := said.mentions(r.products), said.duration()
	if said.has("everything", "all") {
		products = r.products
	}
	switch {
	case percent <= 0 || percent >= 100:
		return r.say(ctx, "A sale takes off more than 0% and less than 100%.")
	case len(products) == 0, said.has("except", "but", "not"):
		return r.say(ctx, "Which products? Name them, or say **everything**.")
	case said.has("for") && lasts <= 0:
		return r.say(ctx, "For how long? Say it like **for 90 minutes**.")
	}
	var proposal waypoint.Proposal
	var before, after catalog.Cents
	for _, product := range products {
		price := catalog.Cents(math.Round(float64(product.Price) * (100 - percent) / 100))
		proposal.Changes = append(proposal.Changes, update(product, "price", price))
		before, after = before+product.Price*catalog.Cents(product.Stock), after+price*catalog.Cents(product.Stock)
	}
	if lasts > 0 {
		proposal.End = time.Now().Add(lasts)
	}
	value := waypoint.Diff{Before: waypoint.Value(before.String()), After: waypoint.Value(after.String())}
	if err := r.say(ctx, fmt.Sprintf("Here is a plan that takes **%g%%** off. Nothing changes until you confirm it.", percent),
		waypoint.Block{Fallback: "Value of that stock", Body: value}); err != nil {
		return err
	}
	return r.propose(ctx, proposal)
}
