package dmi_test

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

type fixture struct {
	t         testing.TB
	clock     *clocktest.Clock
	key       receipts.JWK
	config    dmi.Config
	publisher *dmi.Publisher
	elsewhere *agentline.Line // another replica
}

func newFixture(t testing.TB, config dmi.Config) *fixture {
	clock, store, key := clocktest.New(), memory.New(), must(receipts.GenerateKey(nil))
	config.Chain = must(receipts.Open(t.Context(), receipts.Config{Store: store, Key: key}))
	line := agentline.Config{Store: store, Chain: config.Chain, Builtins: &agentline.Builtins{}}
	config.Line, config.Origin, config.Now = must(agentline.New(line)), "HTTPS://Line.example:443/", clock.Now
	return &fixture{t, clock, key.Public(), config, must(dmi.New(config)), must(agentline.New(line))}
}

func (f *fixture) document(path string) dmi.Document {
	return must(f.publisher.Documents(f.t.Context()))[path]
}

func (f *fixture) manifest() dmi.Manifest {
	body := f.document(dmi.ManifestPath).Body
	contracttest.CheckLine(f.t, "/components/schemas/DmiManifest", body)
	return must(dmi.VerifyManifest(body, f.key))
}

func TestDocumentsVerifyOnlyAsSigned(t *testing.T) {
	f := newFixture(t, dmi.Config{Name: "Zoë <&> \u2028 😀"})
	otherKey := must(receipts.GenerateKey(nil)).Public()
	for path, verify := range map[string]func([]byte, receipts.JWK) error{
		dmi.CardPath:     dmi.VerifyCard,
		dmi.ManifestPath: func(data []byte, key receipts.JWK) error { _, err := dmi.VerifyManifest(data, key); return err },
	} {
		body := f.document(path).Body
		indented := jsontext.Value(bytes.Clone(body))
		require.NoError(t, indented.Indent())
		assert.NoError(t, verify(indented, f.key))
		assert.ErrorIs(t, verify(body, otherKey), dmi.ErrBadSignature)
		assert.ErrorIs(t, verify(bytes.Replace(body, []byte("line.example"), []byte("evil.example"), 1), f.key), dmi.ErrBadSignature)
		assert.ErrorIs(t, verify(append([]byte(`{"extra":1,`), body[1:]...), f.key), dmi.ErrBadSignature)
	}
}

func TestTheCardServesEveryReader(t *testing.T) {
	for requireAuth, requirements := range map[bool]int{false: 3, true: 2} {
		f := newFixture(t, dmi.Config{OAuth: true, Signatures: true, RequireAuth: requireAuth})
		body := f.document(dmi.CardPath).Body
		contracttest.CheckLine(t, "/components/schemas/AgentCard", body)
		var card struct {
			URL          string                    `json:"url"`
			Security     []map[string][]string     `json:"security"`
			Requirements []jsontext.Value          `json:"securityRequirements"`
			Schemes      map[string]map[string]any `json:"securitySchemes"`
			Signatures   []dmi.Signature           `json:"signatures"`
		}
		require.NoError(t, json.Unmarshal(body, &card))
		assert.Equal(t, "https://line.example/agentline/a2a", card.URL)
		assert.Len(t, card.Security, requirements)
		assert.Equal(t, !requireAuth, string(card.Requirements[0]) == "{}")
		assert.Equal(t, "oauth2", card.Schemes["oauth2"]["type"])
		assert.Contains(t, card.Schemes["oauth2"], "oauth2SecurityScheme")

		require.Len(t, card.Signatures, 3)
		for _, signature := range card.Signatures {
			assert.JSONEq(t, `{"alg":"EdDSA","typ":"JOSE","kid":"`+f.key.KeyID+`","jku":"https://line.example`+dmi.KeysPath+`"}`,
				string(must(base64.RawURLEncoding.DecodeString(signature.Protected))))
		}
	}
}

func TestTheManifestNamesOnlyWhatIsAttached(t *testing.T) {
	bare := newFixture(t, dmi.Config{}).manifest()
	assert.Len(t, bare.Paths, 2)
	assert.Len(t, bare.Capabilities, 5)
	assert.Len(t, bare.Paths[0].Auth, 1)
	assert.Empty(t, bare.Resource.Addresses.Door)

	full := newFixture(t, dmi.Config{Handle: "shop", Door: true, OAuth: true, RequireAuth: true, Voice: []dmi.VoicePath{{Kind: dmi.PSTN, URL: "tel:+15555550100"}}}).manifest()
	assert.Equal(t, dmi.ExecutionPath{Rank: 3, ID: "pstn", Protocol: "pstn", URL: "tel:+15555550100", For: "people", Evidence: "declared"}, full.Paths[2])
	assert.Equal(t, "voice_call", full.Capabilities[5].ID)
	assert.Equal(t, "+15555550100", full.Resource.Addresses.Tel)
	assert.Equal(t, "https://line.example/@shop", full.Resource.Addresses.Door)
	assert.Equal(t, []dmi.AuthScheme{{Scheme: "oauth2", Tier: agentline.Verified, Metadata: "https://line.example" + dmi.A2AResourcePath}}, full.Paths[1].Auth)
}

func TestTheManifestFollowsTheMandate(t *testing.T) {
	f := newFixture(t, dmi.Config{})
	before := f.document(dmi.ManifestPath)
	f.clock.Advance(time.Hour)
	assert.Equal(t, before.ETag, f.document(dmi.ManifestPath).ETag, "nothing but the time has changed")
	assert.Equal(t, f.clock.Now(), f.manifest().GeneratedAt)

	require.NoError(t, f.config.Line.SetMandate(t.Context(), "owner", agentline.Mandate{agentline.LeaveMessage: {Default: agentline.Deny}}))
	assert.Equal(t, agentline.Deny, f.manifest().Capabilities[0].Authority.Default)
	assert.NotEqual(t, before.ETag, f.document(dmi.ManifestPath).ETag)

	require.NoError(t, f.elsewhere.SetMandate(t.Context(), "owner", agentline.Mandate{agentline.LeaveMessage: {Default: agentline.StepUp}}))
	f.clock.Advance(time.Second)
	assert.Equal(t, agentline.StepUp, f.manifest().Capabilities[0].Authority.Default)
}

func TestPresenceIsOptIn(t *testing.T) {
	f := newFixture(t, dmi.Config{})
	presence := agentline.Presence{Reachable: true, Quiet: agentline.QuietHours{Start: 22 * 60, End: 8*60 + 1}}
	require.NoError(t, f.config.Line.SetPresence(t.Context(), "owner", presence))
	assert.Equal(t, dmi.State{AsOf: f.clock.Now(), Evidence: "declared", PreferredForMachines: "agentline"}, f.manifest().State)

	presence.Published = true
	require.NoError(t, f.config.Line.SetPresence(t.Context(), "owner", presence))
	f.clock.Advance(59 * time.Second)
	quiet := f.manifest().State
	assert.Equal(t, "observed", quiet.Evidence)
	assert.False(t, *quiet.OwnerReachableNow)

	f.clock.Advance(time.Second)
	assert.Equal(t, f.clock.Now(), quiet.QuietUntil)
	assert.True(t, *f.manifest().State.OwnerReachableNow)
}

func TestBadConfig(t *testing.T) {
	for cause, edit := range map[string]func(*dmi.Config){
		"not a URL":           func(c *dmi.Config) { c.Origin = "shop.example" },
		"under a path":        func(c *dmi.Config) { c.Origin = "https://shop.example/agents" },
		"the handle":          func(c *dmi.Config) { c.Handle = "{any}" },
		"kind of voice path":  func(c *dmi.Config) { c.Voice = []dmi.VoicePath{{Kind: "sip", URL: "sip:a@b"}} },
		"needs an absolute U": func(c *dmi.Config) { c.Voice = []dmi.VoicePath{{Kind: dmi.PSTN, URL: "+1555"}} },
	} {
		config := newFixture(t, dmi.Config{}).config
		edit(&config)
		_, err := dmi.New(config)
		assert.ErrorContains(t, err, cause)
	}
}

func TestLimitOfAHandle(t *testing.T) {
	config := newFixture(t, dmi.Config{Handle: strings.Repeat("h", 64)}).config
	config.Handle += "h"
	_, err := dmi.New(config)
	assert.ErrorContains(t, err, "up to 64")
}

// FuzzVerify splices text into a signed card, which may then verify only if it says the same.
func FuzzVerify(f *testing.F) {
	line := newFixture(f, dmi.Config{})
	card := line.document(dmi.CardPath).Body
	said := func(t *testing.T, document []byte) (members map[string]any) {
		require.NoError(t, json.Unmarshal(document, &members))
		delete(members, "signatures")
		return members
	}
	for _, seed := range []string{" ", `"extra":null,`, `"name":"other",`, `"Signatures":[],`, `"signatures":[],`} {
		f.Add(uint16(1), uint8(0), seed)
	}
	f.Fuzz(func(t *testing.T, at uint16, dropped uint8, text string) {
		start := int(at) % len(card)
		edited := slices.Concat(card[:start], []byte(text), card[min(start+int(dropped), len(card)):])
		if dmi.VerifyCard(edited, line.key) == nil {
			assert.Equal(t, said(t, card), said(t, edited))
		}
	})
}
