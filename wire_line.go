package frontdesk

import (
	"context"
	"time"

	"github.com/frontdesk/frontdesk/adapters/linehttp"
	"github.com/frontdesk/frontdesk/adapters/ownerapi"
	"github.com/frontdesk/frontdesk/adapters/receipthttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/receipts"
)

func (d *Desk) wireReceipts() (err error) {
	c := d.config
	ctx, cancel := context.WithTimeout(context.Background(), openTimeout)
	defer cancel()
	if d.Receipts, err = receipts.Open(ctx, receipts.Config{Store: c.Store, Key: c.Key, Now: c.Now, Rand: c.Rand}); err != nil {
		return err
	}
	d.every(5*time.Second, "extending the Merkle tree", d.Receipts.Sweep)
	return d.serve(d.crowd.Public(receipthttp.New(receipthttp.Config{Chain: d.Receipts, Origin: c.Origin, Logger: c.Logger})), nil)
}

func (d *Desk) wireLine() (err error) {
	c := d.config
	d.Line, err = agentline.New(agentline.Config{
		Store: c.Store, Chain: d.Receipts, Skills: c.Skills, Builtins: c.Builtins, Policy: c.Policy, Credentials: d.credentials,
		Recheck: c.Recheck, OnAlert: d.queueAlert, Now: c.Now, Rand: c.Rand, Logger: c.Logger,
	})
	if err != nil {
		return err
	}
	d.chores = append(d.chores, chore{name: "sweeping tasks", do: d.Line.Sweep, loop: d.Line.Run})
	if c.Owner != nil {
		if err := d.serve(ownerapi.New(ownerapi.Config{Line: d.Line, Chain: d.Receipts, Owner: c.Owner, Logger: c.Logger})); err != nil {
			return err
		}
	}
	return d.serve(linehttp.New(linehttp.Config{
		Line: d.Line, Origin: c.Origin, Name: c.Name,
		Authenticator: d.callers, OAuth: d.OAuth != nil, RequireAuth: c.RequireAuth, Limiter: d.agents, Logger: c.Logger,
	}))
}

func (d *Desk) wireDiscovery() error {
	c := d.config
	publisher, err := dmi.New(dmi.Config{
		Line: d.Line, Chain: d.Receipts, Origin: c.Origin, Handle: c.Handle, Name: c.Name,
		OAuth: d.OAuth != nil, Signatures: true, Door: !c.Pages.NoDoor, RequireAuth: c.RequireAuth, Voice: c.Voice, Now: c.Now,
	})
	if err != nil {
		return err
	}
	return d.serve(d.crowd.Public(linehttp.Discovery(publisher, c.Logger)), nil)
}

// retention reads one of the owner's retention settings each time it is needed.
func (d *Desk) retention(days func(agentline.Retention) int) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		settings, err := d.Line.Settings(ctx)
		return days(settings.Retention), err
	}
}
