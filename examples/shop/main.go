// Shop is a small service with a chat that proposes changes to its products. It
// needs no model: its assistant works from flows. See docs/shop.md.
//
//	go run ./examples/shop
package main

import (
	"github.com/frontdesk/frontdesk/examples/shop/assistant"
	"github.com/frontdesk/frontdesk/examples/shop/backoffice"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

func main() {
	backoffice.Main(func(flows []flow.Flow) waypoint.Assistant { return assistant.Assistant{Flows: flows} })
}
