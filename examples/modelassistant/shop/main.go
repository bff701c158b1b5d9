// Shop runs the example shop with a language model as its assistant.
//
//	OPENAI_BASE_URL=http://localhost:11434/v1 go run ./shop -model NAME
package main

import (
	"flag"
	"log"
	"os"

	"github.com/openai/openai-go/v3"

	"github.com/frontdesk/frontdesk/examples/modelassistant"
	"github.com/frontdesk/frontdesk/examples/shop/backoffice"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

func main() {
	model := flag.String("model", "", "the model's name at the endpoint (required)")
	backoffice.Main(func([]flow.Flow) waypoint.Assistant {
		if *model == "" || os.Getenv("OPENAI_BASE_URL")+os.Getenv("OPENAI_API_KEY") == "" {
			log.Fatal("shop: name a model with -model, and set OPENAI_BASE_URL, OPENAI_API_KEY or both")
		}
		return modelassistant.Assistant{Client: openai.NewClient(), Model: *model, Instructions: "This is a shop that sells tea ware. Prices are in euros."}
	})
}
