package origin_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/origin"
)

// spellings gives the origin that each text means, or "" if it is refused.
var spellings = map[string]string{
	"HTTPS://Shop.Example:443/": "https://shop.example",
	"https://shop.example:":     "https://shop.example",
	"https://shop.example:0443": "https://shop.example",
	"http://shop.example:443":   "http://shop.example:443",
	"http://[::1]:80":           "http://[::1]",
	"http://[::80]":             "http://[::80]",
	"http://[::1]:08787":        "http://[::1]:8787",
	"shop.example":              "",
	"https://shop.example/desk": "",
	"https://me@shop.example":   "",
	`https://shop"example`:      "",
	"https://bücher.example":    "",
}

func TestAnOriginIsSpelledAsABrowserSendsIt(t *testing.T) {
	for text, want := range spellings {
		if parsed, err := origin.Parse(text); want == "" {
			assert.Error(t, err, text)
		} else {
			assert.Equal(t, want, parsed.String(), text)
		}
	}
}

func TestLimitOfAPort(t *testing.T) {
	_, err := origin.Parse("http://shop.example:65535")
	assert.NoError(t, err)
	_, err = origin.Parse("http://shop.example:65536")
	assert.ErrorContains(t, err, "at most 65535")
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := origin.Parse(text)
		if err != nil {
			return
		}
		again, err := origin.Parse(parsed.String())
		require.NoError(t, err)
		require.Equal(t, parsed, again)
		endpoint, err := url.Parse(parsed.String() + "/path")
		require.NoError(t, err)
		require.Equal(t, url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: "/path"}, *endpoint)
	})
}
