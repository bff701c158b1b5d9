// Package bridge offers a Waypoint host's manifest to outside agents as two
// skills, so that any MCP or A2A agent can read data and propose a plan.
//
// Start with [Skills]. The owner sees each plan's values before and after, and
// it runs on the server only once they approve: no mandate can skip that.
package bridge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/waypoint"
)

// The ids of the skills.
const (
	ReadData    = "read_data"
	ProposePlan = "propose_plan"
)

// Config sets up the skills.
type Config struct {
	// Host needs Rows and Send in its config, and the line's receipt chain.
	Host *waypoint.Host

	// Principal is the application's user as whom agents read and their plans run.
	// Its permissions bound what any agent can do, so give it no more than they need.
	Principal string
}

type bridge struct{ Config }

// Skills returns read_data and propose_plan, each if the manifest has anything
// for it. Only verified callers may use them, until the owner says otherwise.
func Skills(config Config) ([]agentline.Skill, error) {
	if config.Host == nil || config.Principal == "" {
		return nil, errors.New("bridge: a Host and a Principal are required")
	}
	var reads, writes string
	for _, operation := range config.Host.Manifest() {
		switch {
		case operation.Kind == waypoint.KindRead:
			reads += describe(operation, "returns", fields(operation, operation.Returns, waypoint.Low)) +
				list("; filters", fields(operation, operation.Filterable, waypoint.Low))
		case operation.Writes() && !operation.StepUp: // a step-up needs the user's own client
			writes += describe(operation, "sets", fields(operation, slices.Sorted(maps.Keys(operation.Fields)), waypoint.Low, waypoint.Sensitive))
		}
	}

	b := bridge{config}
	var skills []agentline.Skill
	if reads != "" {
		skills = append(skills, agentline.NewSkill(ReadData, "Read the service's data with one of these operations:"+reads,
			agentline.Allow, b.read, agentline.Title("Read data"), agentline.ReadOnly()))
	}
	if writes != "" {
		skills = append(skills, agentline.NewSkill(ProposePlan,
			"Propose changes. The owner sees each value before and after, and nothing changes until they confirm. The steps then run in order, and no two may touch the same row. The operations:"+writes,
			agentline.StepUp, b.carryOut, agentline.Title("Propose a plan"),
			agentline.AlwaysAsk(), agentline.Idempotent(), agentline.Previewed(b.propose, b.withdraw)))
	}
	return skills, nil
}

func describe(operation waypoint.Operation, verb string, names []string) string {
	return fmt.Sprintf("\n- %s (%s): %s", operation.ID, operation.Kind, operation.Title) + list("; "+verb, names)
}

func list(label string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return label + " " + strings.Join(names, ", ")
}

// fields keeps the names that have one of the tiers.
func fields(operation waypoint.Operation, names []string, tiers ...waypoint.Tier) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(tiers, operation.Fields[name]) })
}

type readArgs struct {
	Operation string            `json:"operation"`
	Query     map[string]string `json:"query,omitzero" jsonschema:"Values for the operation's filters."`
}

type readResult struct {
	Data jsontext.Value `json:"data"`
}

func (b bridge) read(ctx context.Context, _ agentline.Call, args readArgs) (readResult, error) {
	data, err := b.Host.Read(ctx, b.Principal, args.Operation, args.Query)
	return readResult{data}, published(err)
}

// published lets the agent read a refusal, which never holds a field's value.
func published(err error) error {
	if err == nil {
		return nil
	}
	if problem, refusal := waypoint.ProblemFor(err); refusal {
		return &agentline.PublicError{Message: problem.Error()}
	}
	return err
}
