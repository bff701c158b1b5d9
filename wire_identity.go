package frontdesk

import (
	"errors"

	"github.com/frontdesk/frontdesk/adapters/callerauth"
	"github.com/frontdesk/frontdesk/adapters/oauthhttp"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
)

func (d *Desk) wireIdentity() (err error) {
	c := d.config
	if c.Identify != nil && c.Recheck == nil {
		return errors.New("frontdesk: Identify needs Recheck, or an approval could run the request of an account that has since been closed")
	}
	if d.Keys, err = signed.New(signed.Config{Store: c.Store, Chain: d.Receipts, Now: c.Now}); err != nil {
		return err
	}
	d.credentials = append(d.credentials, d.Keys)

	if c.Owner != nil && !c.OAuth.Off { // with no owner, nobody could consent
		d.OAuth, err = oauth.New(oauth.Config{
			Store: c.Store, Chain: d.Receipts, Origin: c.Origin, OnConsent: d.queueConsentAlert,
			RedirectSchemes: c.OAuth.RedirectSchemes, RefreshGrace: c.OAuth.RefreshGrace, Now: c.Now, Rand: c.Rand,
		})
		if err != nil {
			return err
		}
		d.credentials = append(d.credentials, d.OAuth)
	}
	if c.Owner != nil {
		err := d.serve(oauthhttp.New(oauthhttp.Config{
			OAuth: d.OAuth, Keys: d.Keys, Owner: c.Owner, SignInURL: c.SignInURL, Name: c.Name,
			Limiter: d.agents, PublicLimiter: d.crowd, Logger: c.Logger,
		}))
		if err != nil {
			return err
		}
	}
	d.callers, err = callerauth.New(callerauth.Config{Origin: c.Origin, OAuth: d.OAuth, Keys: d.Keys, Host: c.Identify})
	return err
}
