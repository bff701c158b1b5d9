package feedback

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"unicode"
)

// fingerprint is the same for reports of one kind and project whose lower-cased
// texts differ only in numbers, paths, ids, spacing and punctuation. It is
// stored, so a change to these rules would split every cluster in two.
func fingerprint(kind, project, text string) int64 {
	shape := appendQuoted(appendQuoted(make([]byte, 0, 256), cut(kind, MaxIdentifierBytes)), project)
	empty := len(shape)
	for word := range strings.FieldsFuncSeq(text, separatesWords) {
		if word = strings.Trim(word, ".:!?"); word != "" {
			shape = append(append(shape, ' '), constantPart(word)...)
		}
	}
	if len(shape) == empty {
		return 0 // reports without words are not known to be alike
	}
	sum := sha256.Sum256(shape)
	return int64(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}

func separatesWords(char rune) bool {
	switch char {
	case '=', ',', ';', '(', ')', '[', ']', '{', '}', '<', '>', '"', '\'', '`', searchSeparator:
		return true
	default:
		return unicode.IsSpace(char)
	}
}

// constantPart returns what stays of a word from one occurrence to the next.
func constantPart(word string) string {
	const digits, shortHash, shortName = "0123456789", 7, 3
	switch letters := strings.TrimRight(word, digits); {
	case strings.ContainsAny(word, `/\`) && isASCII(word[:1]):
		return "#"
	case !strings.ContainsAny(word, digits+`/\`):
		if len(word) >= shortHash && strings.Trim(word, "abcdef") == "" {
			return "#"
		}
		return word
	case !isASCII(word):
		return withoutASCII(word)
	case len(word) <= shortName && letters != "" && strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz") == "":
		return letters + "#" // s3 is not ec2
	default:
		return "#"
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(char rune) bool { return char > unicode.MaxASCII })
}

// withoutASCII keeps the words of a script that is written without spaces, and
// drops the numbers and paths between them.
func withoutASCII(text string) string {
	return strings.Map(func(char rune) rune {
		if char <= unicode.MaxASCII {
			return -1
		}
		return char
	}, text)
}
