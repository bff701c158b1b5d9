package trigram_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/frontdesk/frontdesk/storage/internal/trigram"
)

func build(texts map[int]string) [][]byte {
	builder := trigram.NewBuilder(0)
	for number := range trigram.MaxTexts {
		builder.Add(number, []byte(texts[number]))
	}
	return builder.Finish()
}

func TestFindsEveryTextAndForgetsAnErasedOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.IntRange(0, trigram.MaxTexts-1)
		texts := rapid.MapOf(numbers, rapid.StringOfN(rapid.RuneFrom([]rune("abé日")), 0, 20, -1)).Draw(t, "texts")
		stripes := build(texts)
		var erased trigram.Set
		for number, text := range texts {
			for _, gram := range trigram.Of(text, math.MaxInt) {
				found := trigram.Find(stripes[gram.Stripe()], gram)
				require.Contains(t, slices.Collect(found.All), number)
			}
			if number%2 == 0 {
				erased.Add(number)
				delete(texts, number)
			}
		}
		for i, never := range build(texts) {
			padded := append(never, make([]byte, len(stripes[i])-len(never))...)
			if !slices.Equal(padded, trigram.Without(stripes[i], &erased)) {
				t.Fatalf("stripe %d is not as if the erased texts had never been added", i)
			}
		}
	})
}

func TestStoredFormat(t *testing.T) {
	gram := trigram.Of("abc", 1)[0]
	require.EqualValues(t, 0x881a, gram)
	require.Equal(t, []byte{0x81, 0xa0, 0x3, 0xc8, 0x1}, build(map[int]string{0: "abc", 200: "abc"})[gram.Stripe()])
}

func FuzzStripe(f *testing.F) {
	f.Add([]byte{1, 0x80, 0x10, 5, 0}, uint16(1))
	f.Fuzz(func(t *testing.T, stripe []byte, gram uint16) {
		var erased trigram.Set
		erased.Add(0)
		cleaned := trigram.Without(stripe, &erased)
		require.Len(t, cleaned, len(stripe))
		found := trigram.Find(cleaned, trigram.Gram(gram))
		require.LessOrEqual(t, found.Len(), len(stripe))
	})
}
