package lineclient

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/receipts"
)

// wireTask is a task in the A2A dialect of the line's contract, which every line speaks.
type wireTask struct {
	ID        string `json:"id"`
	ContextID string `json:"contextId"`
	Status    struct {
		State string `json:"state"`
	} `json:"status"`
	Artifacts []struct {
		Parts []struct {
			Data jsontext.Value `json:"data"`
		} `json:"parts"`
	} `json:"artifacts"`
	Metadata struct {
		Decision receipts.Decision `json:"decision"`
		Receipts []string          `json:"receipts"`
		Reason   string            `json:"reason"`
		CallID   string            `json:"callId"`
		ArgsSalt string            `json:"argsSalt"`
	} `json:"metadata"`
}

func rpc[Params any](ctx context.Context, c *Client, method string, params Params) (wireTask, error) {
	got, err := c.withToken(ctx, func(token string) (answer, error) {
		return c.wire.do(ctx, func() (*http.Request, error) {
			body, err := json.Marshal(struct {
				Version string `json:"jsonrpc"`
				ID      string `json:"id"`
				Method  string `json:"method"`
				Params  Params `json:"params"`
			}{"2.0", rand.Text(), method, params}) // a new id keeps a repeat from looking like a replay
			if err != nil {
				return nil, err
			}
			request, err := newPost(c.endpoint, body)
			switch {
			case err != nil:
			case token != "":
				request.Header.Set("Authorization", "Bearer "+token)
			case c.config.Signer != nil:
				err = c.config.Signer.sign(ctx, c.wire, request, body)
			}
			return request, err
		})
	})
	if err == nil && got.status != http.StatusOK {
		err = c.wire.refusal(got)
	}
	response, err := decode[struct {
		Result wireTask  `json:"result"`
		Error  *struct{} `json:"error"`
	}](got.body, err)
	switch {
	case err != nil:
	case response.Error != nil:
		err = c.wire.refusal(got)
	case response.Result.ID == "":
		err = errors.New("the line's answer holds no task")
	}
	return response.Result, err
}
