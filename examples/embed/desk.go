package main

import (
	"context"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

type refundArgs struct {
	Order string `json:"order" jsonschema:"The number of the order, such as A-17."`
}

type refundResult struct {
	Cents int `json:"cents"`
}

// addFrontDesk is all that the shop adds. Any agent may ask, and the admin decides.
func addFrontDesk(shop *shop, store storage.Store, key *receipts.Key, origin string) (*frontdesk.Desk, error) {
	refund := agentline.NewSkill("refund", "Refund an order in full.", agentline.StepUp,
		func(_ context.Context, _ agentline.Call, args refundArgs) (refundResult, error) {
			cents, ok := shop.refund(args.Order)
			if !ok {
				return refundResult{}, agentline.Publicf("there is nothing to refund on that order")
			}
			return refundResult{Cents: cents}, nil
		},
		agentline.OpenToAnonymous(agentline.StepUp))

	desk, err := frontdesk.New(frontdesk.Config{
		Store: store, Key: key, Origin: origin, Name: "The shop", Owner: shop.currentAdmin,
		Skills: []agentline.Skill{refund},
	})
	if err != nil {
		return nil, err
	}
	return desk, desk.Mount(shop.mux)
}
