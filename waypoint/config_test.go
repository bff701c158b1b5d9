package waypoint_test

import (
	"context"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

func validConfig() waypoint.Config {
	return waypoint.Config{
		Store: memory.New(), Manifest: items.Manifest(),
		Permit:       func(_ context.Context, _, permission string) (bool, error) { return permission == "items:read", nil },
		VerifyStepUp: func(context.Context, string, string) (bool, error) { return false, nil },
	}
}

func TestABadConfigIsRefusedWithItsCause(t *testing.T) {
	const read, planningRead, update = 0, 1, 2
	for cause, spoil := range map[string]func(*waypoint.Config){
		"a Store is required":           func(c *waypoint.Config) { c.Store = nil },
		"a Manifest needs Permit":       func(c *waypoint.Config) { c.Permit = nil },
		"StepUp needs VerifyStepUp":     func(c *waypoint.Config) { c.VerifyStepUp = nil },
		"RunOnServer needs Send":        func(c *waypoint.Config) { c.RunOnServer = true },
		"is negative":                   func(c *waypoint.Config) { c.Limits.Streams = -1 },
		"two operations have one ID":    func(c *waypoint.Config) { c.Manifest[read].ID = "items.rows" },
		"Method must be one of GET":     func(c *waypoint.Config) { c.Manifest[read].Method = "POST" },
		"Method must be one of POST":    func(c *waypoint.Config) { c.Manifest[update].Method = "DELETE" },
		"cannot hold {id}":              func(c *waypoint.Config) { c.Manifest[read].Path = "/items/{id}" },
		"must hold {id}":                func(c *waypoint.Config) { c.Manifest[update].Path = "/items" },
		"needs Rows or a planning read": func(c *waypoint.Config) { c.Manifest[planningRead].Resource = "other" },
		`needs "items.gone" to be`:      func(c *waypoint.Config) { c.Manifest[update].Undo = waypoint.UndoInverse("items.gone") },
		`"title" has no known tier`:     func(c *waypoint.Config) { c.Manifest[update].Fields["title"] = "public" },
		`"cost" is low here and sensitive in "items.rows"`: func(c *waypoint.Config) {
			c.Manifest[read].Fields = map[string]waypoint.Tier{"cost": waypoint.Low}
		},
		`flow "f"`: func(c *waypoint.Config) {
			c.Flows = []flow.Flow{{
				Format: flow.Format, ID: "f", Title: "F", Kind: flow.Structured, Parameters: []flow.Parameter{}, Tags: []string{},
				Steps: []flow.Step{{Operation: "items.read", Arguments: jsontext.Value("{}")}},
			}}
		},
	} {
		config := validConfig()
		spoil(&config)
		_, err := waypoint.New(config)
		assert.ErrorContains(t, err, cause)
	}
}

func TestOnlySafePathsEnterTheManifest(t *testing.T) {
	for _, path := range []string{
		"", "items", "//items", "/items/../admin", "/items/%2e%2E/admin", "/items/.", "/items/a?email=a", "/items?", "/items#a",
		`/items\a`, "/items%5Ca", "/items%2fa", "/items%zz", "/it ems", "/items/{name}", "https://shop.example/items",
	} {
		config := validConfig()
		config.Manifest[0].Path = path
		_, err := waypoint.New(config)
		assert.ErrorContains(t, err, "the Path must be", path)
	}
}

func TestAUserIsOfferedOnlyWhatTheyMayUse(t *testing.T) {
	host, err := waypoint.New(validConfig())
	require.NoError(t, err)
	permitted, err := host.Operations(t.Context(), "ann")
	require.NoError(t, err)
	assert.Equal(t, host.Manifest()[:2], permitted)
}
