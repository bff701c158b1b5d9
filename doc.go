// Package frontdesk is the front desk that a Go service puts between itself and
// AI agents. Agents find it, say who they are and ask for things. The owner's
// mandate allows each request, denies it or holds it for a person, and every
// decision leaves a signed receipt.
//
// Start with [New], then [Desk.Mount] it on your router and start [Desk.Run]:
//
//	desk, err := frontdesk.New(frontdesk.Config{
//		Store: store, Key: key, Origin: "https://shop.example", Owner: currentAdmin,
//		Skills: []agentline.Skill{agentline.NewSkill("refund", "Refund an order", agentline.StepUp, refund)},
//	})
//	err = desk.Mount(mux)
//	go desk.Run(ctx)
//
// A store comes from storage/sqlite, storage/postgres or storage/memory, and a
// key from adapters/keyfile. Keep the two together: the receipts in a store can
// be continued only with their key. Package frontdesktest has a line for unit tests.
//
// This package only wires the parts, and each also works alone: agentline decides
// requests, receipts keeps the evidence, feedback is the agents' feedback inbox,
// waypoint hosts conversations and confirmed plans, and the packages under
// adapters put them on HTTP.
package frontdesk
