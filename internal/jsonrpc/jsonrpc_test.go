package jsonrpc_test

import (
	"net/http/httptest"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/jsonrpc"
)

var envelopes = []struct {
	body, id string
	code     int
}{
	{`{"jsonrpc":"2.0","id":9007199254740993,"method":"m"}`, `9007199254740993`, 0},
	{`{"jsonrpc":"2.0","method":"m"}`, ``, 0},
	{`{"jsonrpc":"2.0","id":1,"result":{}}`, ``, 0},
	{`{"jsonrpc":"2.0","id":"a"}`, `"a"`, jsonrpc.InvalidRequest},
	{`{"jsonrpc":"1.0","id":1,"method":"m"}`, `1`, jsonrpc.InvalidRequest},
	{`{"jsonrpc":"2.0","id":1,"method":"m","Method":"n"}`, `1`, jsonrpc.InvalidRequest},
	{`{"jsonrpc":"2.0","id":1.5,"method":"m"}`, ``, jsonrpc.InvalidRequest},
	{`{"jsonrpc":"2.0","id":null,"method":"m"}`, ``, jsonrpc.InvalidRequest},
	{`[]`, ``, jsonrpc.InvalidRequest},
	{`{"id":1,`, ``, jsonrpc.ParseError},
}

func TestAnIDIsKeptOnlyIfItCanBeAnswered(t *testing.T) {
	for _, c := range envelopes {
		request, failure := jsonrpc.Parse([]byte(c.body), 8)
		assert.Equal(t, c.id, string(request.ID), c.body)
		if c.code == 0 {
			assert.Nil(t, failure, c.body)
		} else if assert.NotNil(t, failure, c.body) {
			assert.Equal(t, c.code, failure.Code, c.body)
		}
	}
}

func FuzzEveryRefusalCanBeWritten(f *testing.F) {
	for _, c := range envelopes {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		request, failure := jsonrpc.Parse([]byte(body), 8)
		if failure != nil {
			w := httptest.NewRecorder()
			jsonrpc.Response{Error: failure}.Write(w, request.ID)
			assert.Equal(t, 400, w.Code, w.Body)
			assert.True(t, jsontext.Value(w.Body.Bytes()).IsValid())
		}
	})
}
