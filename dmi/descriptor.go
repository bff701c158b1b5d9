package dmi

import (
	"cmp"

	"github.com/frontdesk/frontdesk/receipts"
)

type descriptor struct {
	Version     string       `json:"v"`
	Handle      string       `json:"handle"`
	Name        string       `json:"name"`
	Door        string       `json:"door"`
	AgentCard   string       `json:"agentCard"`
	IdentityKey receipts.JWK `json:"identityKey"`
	Manifest    string       `json:"dmi"`
}

func (p *Publisher) descriptor() descriptor {
	return descriptor{
		Version:     "playbakk.line/0.1",
		Handle:      p.config.Handle,
		Name:        p.config.Name,
		Door:        cmp.Or(p.door(), p.url("/")), // the contract requires one
		AgentCard:   p.url(CardPath),
		IdentityKey: p.key(),
		Manifest:    p.url(ManifestPath),
	}
}
