package receipts_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
)

func TestEveryChangedByteIsCaught(t *testing.T) {
	l := newLine(t, 2)
	export, check := []byte(strings.Join(l.export(), "")), receipts.ExportCheck{Keys: l.keys()}
	for i := range export[:len(export)-1] {
		changed := slices.Clone(export)
		changed[i] ^= 1
		_, err := verifyLines(t, []string{string(changed)}, check)
		require.Error(t, err, "byte %d", i)
	}
}

func TestTheFirstFailureIsNamedInALongExport(t *testing.T) {
	l := newLine(t, 700).rotate(2).add(700)
	lines := slices.Insert(l.export(), 10, "\n")
	firstKeyOnly := receipts.JWKS{Keys: []receipts.JWK{keyFrom(t, 1).Public()}}
	var progress []int64
	report, err := verifyLines(t, lines, receipts.ExportCheck{
		Keys: firstKeyOnly, Checkpoint: l.checkpoint().Note, Progress: func(n int64) { progress = append(progress, n) },
	})
	require.NoError(t, err)
	assert.Equal(t, l.checkpoint(), *report.Checkpoint)
	assert.Greater(t, len(progress), 5)
	assert.EqualValues(t, 1401, progress[len(progress)-1])

	for _, i := range []int{901, 1000, 1300} {
		lines[i] = strings.Replace(lines[i], "Ada", "Eve", 1)
	}
	_, err = verifyLines(t, lines, receipts.ExportCheck{Keys: firstKeyOnly})
	assert.Equal(t, &receipts.Failure{Position: 900, Line: 902, ID: l.ids[899], Err: receipts.ErrBadSignature}, err)
}

func TestALineCannotLogTwoReceiptsUnderOneID(t *testing.T) {
	l := newLine(t, 0)
	l.config.Rand = rand.NewChaCha8([32]byte{})
	l = openLine(t, l.config).add(300)
	l.config.Rand = rand.NewChaCha8([32]byte{}) // which gives the same ids again
	denial := entry(0)
	denial.Decision = receipts.Deny
	allowed, allowedProof := l.get(l.ids[0]), l.prove(l.ids[0])
	_, err := openLine(t, l.config).record(t.Context(), denial)
	require.NoError(t, err)

	first, _, err := receipts.VerifyInclusion(allowed, allowedProof, l.keys())
	require.NoError(t, err)
	second, _, err := receipts.VerifyInclusion(l.get(l.ids[0]), l.prove(l.ids[0]), l.keys())
	require.NoError(t, err)
	require.NotEqual(t, first.Payload.Decision, second.Payload.Decision)

	_, err = verifyLines(t, l.export(), receipts.ExportCheck{Keys: l.keys(), Checkpoint: l.checkpoint().Note})
	assert.Equal(t, &receipts.Failure{Position: 300, Line: 301, ID: l.ids[0], Err: receipts.ErrRepeatedID}, err)
}

func TestHowAnExportIsSavedChangesNothing(t *testing.T) {
	l := newLine(t, 3)
	clean, check := strings.Join(l.export(), ""), receipts.ExportCheck{Keys: l.keys(), Checkpoint: l.checkpoint().Note}
	want, err := verifyLines(t, []string{clean}, check)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           utf16,
		"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", " \n\n") + "\r\n \t\n",
		"no final newline": strings.TrimSpace(clean),
		"respelled JSON":   strings.NewReplacer("<", `\u003c`, "😀", `\ud83d\ude00`, `":`, `": `).Replace(clean),
	} {
		got, err := receipts.VerifyExport(t.Context(), iotest.OneByteReader(strings.NewReader(text)), check)
		assert.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestWhatIsNotAReceipt(t *testing.T) {
	l := newLine(t, 0)
	id, err := l.record(t.Context(), receipts.Entry{Subject: []byte(`{"n":9007199254740992}`)})
	require.NoError(t, err)
	good := string(l.get(id))
	for cause, text := range map[string]string{
		"cannot be signed exactly": strings.Replace(good, "740992", "740993", 1),
		"members besides":          strings.Replace(good, `{`, `{"q":"approved",`, 1),
		"duplicate":                strings.Replace(good, `"decision"`, `"decision":"DENY","decision"`, 1),
		"not plain text":           strings.Replace(good, `"signature":"`, `"signature":"\n`, 1),
		"payload.v":                `{"error":"unauthorized"}`,
		"unexpected EOF":           good[:100],
	} {
		_, err := receipts.Verify([]byte(text), l.keys())
		assert.ErrorIs(t, err, receipts.ErrMalformed)
		assert.ErrorContains(t, err, cause)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestAnExportThatCannotBeReadIsNeverIntact(t *testing.T) {
	l := newLine(t, 2)
	text, check := strings.Join(l.export(), ""), receipts.ExportCheck{Keys: l.keys()}

	_, err := receipts.VerifyExport(t.Context(), endless{}, check)
	assert.ErrorIs(t, err, receipts.ErrTooLarge)

	disk := errors.New("disk failed")
	_, err = receipts.VerifyExport(t.Context(), io.MultiReader(strings.NewReader(text[:len(text)-50]), iotest.ErrReader(disk)), check)
	assert.ErrorIs(t, err, disk)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = receipts.VerifyExport(cancelled, strings.NewReader(text), check)
	assert.ErrorIs(t, err, context.Canceled)

	_, err = verifyLines(t, nil, check)
	assert.ErrorContains(t, err, "no receipts")
	check.Checkpoint = newLine(t, 0).checkpoint().Note
	_, err = verifyLines(t, nil, check)
	assert.NoError(t, err)
}

func TestABreakIsReportedUntilAccepted(t *testing.T) {
	l := newLine(t, 2).lose(2).add(2)
	check := receipts.ExportCheck{Keys: l.keys(), Checkpoint: l.checkpoint().Note}
	report, err := verifyLines(t, l.export(), check)
	assert.ErrorIs(t, err, receipts.ErrBreak)
	assert.EqualValues(t, 5, report.Size)

	check.AcceptBreaks = []string{l.Key().Public().KeyID}
	report, err = verifyLines(t, l.export(), check)
	require.NoError(t, err)
	assert.True(t, report.Handovers[0].Lost)

	check.Keys = receipts.JWKS{Keys: []receipts.JWK{keyFrom(t, 1).Public()}}
	_, err = verifyLines(t, l.export(), check)
	assert.NoError(t, err, "the keys saved before the loss and the new key's id are enough")
	check.AcceptBreaks = []string{keyFrom(t, 9).String()}
	_, err = verifyLines(t, l.export(), check)
	assert.ErrorIs(t, err, receipts.ErrBreak, "a break cannot vouch for its own key")

	_, err = verifyLines(t, l.export()[2:], receipts.ExportCheck{Keys: l.keys(), AcceptBreaks: []string{l.Key().String()}})
	assert.ErrorIs(t, err, receipts.ErrBrokenLink, "nor pass for the start of a chain")
}

func TestAVerifierOfLinksAloneFindsABreak(t *testing.T) {
	lines := newLine(t, 1).rotate(2).add(1).lose(3).add(2).export()
	var broken []int
	for i := 1; i < len(lines); i++ {
		var receipt receipts.Receipt
		require.NoError(t, json.Unmarshal([]byte(lines[i]), &receipt))
		if *receipt.Payload.Prev != canonical.Hash([]byte(strings.TrimSpace(lines[i-1]))) {
			broken = append(broken, i)
		}
	}
	assert.Equal(t, []int{3}, broken)
}

func TestAStolenKeyCannotHandOverBeforeItsRetirement(t *testing.T) {
	l := newLine(t, 1)
	thief := l.fork().rotate(9).add(1)
	_, err := verifyLines(t, thief.export(), receipts.ExportCheck{Keys: l.add(5).rotate(2).keys(), Checkpoint: thief.checkpoint().Note})
	assert.ErrorIs(t, err, receipts.ErrFork)
}

func TestAnOldExportIsMarkedSuperseded(t *testing.T) {
	l := newLine(t, 2)
	old := l.export()
	report, err := verifyLines(t, old, receipts.ExportCheck{Keys: l.rotate(2).keys()})
	require.NoError(t, err)
	assert.True(t, report.Superseded)
	report, err = verifyLines(t, old, receipts.ExportCheck{Keys: receipts.JWKS{Keys: l.keys().Keys}})
	require.NoError(t, err)
	assert.True(t, report.Superseded, "by a key set without handovers, such as a data directory's")
	report, err = verifyLines(t, l.export(), receipts.ExportCheck{Keys: l.keys()})
	require.NoError(t, err)
	assert.False(t, report.Superseded)
}

func FuzzVerifyExport(f *testing.F) {
	l := newLine(f, 1).rotate(2).add(1)
	keys, checkpoint, lines := l.keys(), l.checkpoint(), l.export()
	last, err := receipts.Parse([]byte(lines[2]))
	require.NoError(f, err)
	keySet, err := json.Marshal(keys)
	require.NoError(f, err)
	f.Add(strings.Join(lines, ""), checkpoint.Note, keySet)
	f.Fuzz(func(t *testing.T, export, note string, keySet []byte) {
		report, err := verifyLines(t, []string{export}, receipts.ExportCheck{Keys: keys, Checkpoint: note})
		if err == nil && note != "" {
			assert.Equal(t, checkpoint.Root, report.Checkpoint.Root)
			assert.Equal(t, last.Hash, report.Hash)
		}
		var other receipts.JWKS
		if json.Unmarshal(keySet, &other) != nil {
			return
		}
		if linked, err := other.Follow(keys.Keys[1].KeyID); err == nil {
			assert.Contains(t, []string{keys.Keys[0].X, keys.Keys[1].X}, linked.Keys[0].X)
		}
	})
}

// A leading space keeps Parse from taking its short cut.
func parsesTheSameEitherWay(t *testing.T, text string) {
	short, shortErr := receipts.Parse([]byte(text))
	long, longErr := receipts.Parse([]byte(" " + text))
	require.Equal(t, longErr == nil, shortErr == nil, "%s\n%v\n%v", text, shortErr, longErr)
	require.Equal(t, long, short, text)
}

func TestTheShortCutAgreesWithTheJSONLibrary(t *testing.T) {
	l := newLine(t, 2)
	good := string(l.get(l.ids[1]))
	for i := range len(good) {
		parsesTheSameEitherWay(t, good[:i]+good[i+1:])
		for _, extra := range []string{" ", `"`, `\`, "\n", "\xff", "}", `,"a"`, `\u0041`, `,"v":"x"`} {
			parsesTheSameEitherWay(t, good[:i]+extra+good[i:])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range newLine(f, 2).rotate(2).export() {
		f.Add(strings.TrimSpace(text))
	}
	f.Fuzz(parsesTheSameEitherWay)
}
