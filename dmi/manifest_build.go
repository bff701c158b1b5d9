package dmi

import (
	"context"
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/canonical"
)

const (
	upgradeNote    = "An agent on a voice call may be read a six-digit code. Sent with one request within five minutes, it binds the task and its receipts to that call."
	disclosureNote = "Whoever holds a receipt's id can read it, for ever. It shows the arguments of the built-in skills, and of others only a salted digest unless the service chose to show them."
)

func (p *Publisher) signedManifest(ctx context.Context, settings agentline.Settings, now time.Time) (Document, error) {
	manifest := p.manifest(settings, now)
	// Weak, and blind to the timestamps, so that replicas and rebuilds agree on it.
	timeless, err := document(manifest)
	if err != nil {
		return Document{}, err
	}
	manifest.GeneratedAt = now.Truncate(time.Millisecond)
	manifest.State.AsOf = manifest.GeneratedAt

	unsigned, err := canonical.Marshal(manifest)
	if err != nil {
		return Document{}, err
	}
	signature, err := p.sign(ctx, unsigned)
	if err != nil {
		return Document{}, err
	}
	manifest.Signatures = []Signature{signature}
	body, err := canonical.Marshal(manifest)
	return Document{Body: body, ETag: "W/" + timeless.ETag}, err
}

func (p *Publisher) manifest(settings agentline.Settings, now time.Time) Manifest {
	m := Manifest{
		Version:  manifestVersion,
		Resource: Resource{Kind: "person.line", Line: p.config.Origin, Identity: p.url(DescriptorPath), AgentCard: p.url(CardPath)},
		State:    state(settings.Presence, now),
		Paths: []ExecutionPath{
			{ID: "mcp", Protocol: "MCP 2025-06-18, 2025-11-25 and 2026-07-28 (streamable HTTP)", URL: p.url(MCPPath), For: "machines", Auth: p.auth(MCPResourcePath)},
			{ID: "a2a", Protocol: "A2A 1.0 (JSON-RPC)", URL: p.url(A2APath), For: "machines", Auth: p.auth(A2AResourcePath)},
		},
	}
	m.Resource.Principal.Name, m.Resource.Principal.Handle = p.config.Name, p.config.Handle
	m.Resource.Addresses.Door, m.Resource.Addresses.Federated = p.door(), p.config.Handle+"@"+p.host
	for _, skill := range p.config.Line.Skills() {
		m.Capabilities = append(m.Capabilities, capability(skill, settings.Mandate[skill.ID]))
	}
	m.attachVoice(p.config.Voice)
	for i := range m.Paths {
		m.Paths[i].Rank, m.Paths[i].Evidence = i+1, "declared"
	}

	m.Upgrade.Description, m.Upgrade.Field = upgradeNote, "metadata.upgradeCode"
	m.Evidence.Disclosure = disclosureNote
	m.Evidence.Receipts = ReceiptScheme{
		Algorithm: "EdDSA", Canonicalization: "JCS", Chained: true,
		KeyID: p.key().KeyID, Key: p.key(), JWKS: p.url(KeysPath),
		Checkpoint:       p.url("/receipts/checkpoint"),
		InclusionProof:   p.url("/receipts/{id}/proof"),
		ConsistencyProof: p.url("/receipts/consistency{?from,to}"),
	}
	m.Discovery.WellKnown = []string{p.url(ManifestPath), p.url(CardPath), p.url(DescriptorPath), p.url(KeysPath)}
	m.Discovery.DNS = fmt.Sprintf(`_playbakk.<your-domain> TXT "v=pbk1; line=%s; handle=%s"`, p.config.Origin, p.config.Handle)
	return m
}

func state(presence agentline.Presence, now time.Time) State {
	s := State{Evidence: "declared", PreferredForMachines: "agentline"}
	if presence.Published {
		until, quiet := presence.Quiet.Until(now)
		s.Evidence, s.QuietUntil = "observed", until
		s.AcceptingCalls, s.OwnerReachableNow = new(presence.AcceptingCalls), new(presence.Reachable && !quiet)
	}
	return s
}

func capability(skill agentline.SkillInfo, authority agentline.Authority) Capability {
	c := Capability{
		ID: skill.ID, Name: skill.Title, Description: skill.Description, Authority: authority,
		Constraints:  []string{fmt.Sprintf("A request that is held for the owner is rejected after %.0f hours.", agentline.MaxWait.Hours())},
		Consequences: "Acts on the owner's behalf.",
		Paths:        []string{"mcp", "a2a"},
		Outcome:      "A task that completes with the result, fails, is rejected, or waits for the owner.",
		Evidence:     "A signed receipt for each decision.",
	}
	c.Contract.Input, c.Contract.Output = skill.InputSchema, skill.OutputSchema
	if skill.ReadOnly {
		c.Consequences = "Changes nothing."
	}
	return c
}

func (p *Publisher) auth(metadataPath string) []AuthScheme {
	schemes := []AuthScheme{}
	if p.config.OAuth {
		schemes = append(schemes, AuthScheme{Scheme: "oauth2", Tier: agentline.Verified, Metadata: p.url(metadataPath)})
	}
	if p.config.Signatures {
		schemes = append(schemes, AuthScheme{
			Scheme: "http-message-signature", Tier: agentline.Verified, Algorithm: "Ed25519",
			Headers: []string{"Signature-Agent", "Signature-Created", "Signature"},
			Note:    "With a key that the owner trusts. RFC 9421 (Web Bot Auth) works too, if it covers content-digest.",
		})
	}
	if !p.config.RequireAuth {
		schemes = append(schemes, AuthScheme{Scheme: "none", Tier: agentline.Declared, Note: "What the agent says about itself is not checked."})
	}
	return schemes
}
