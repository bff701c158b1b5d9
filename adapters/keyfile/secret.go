package keyfile

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/internal/privatefile"
)

const secretLength = 43 // 256 bits

// Secret returns the secret in the file called name in dir, such as
// "owner-token". It makes a random one the first time.
func Secret(dir, name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("keyfile: %q is not the name of a file in the directory", name)
	}
	path := filepath.Join(dir, name)
	// The prefix keeps a secret from starting with "-", which reads as a flag.
	text, err := privatefile.ReadOrCreate(path, func() []byte { return []byte(ids.New(nil, "fd_", secretLength) + "\n") })
	if err != nil {
		return "", err
	}
	words := strings.Fields(string(text))
	if len(words) != 1 {
		return "", fmt.Errorf("keyfile: %s must hold one secret with no spaces; delete it to have a new one made", path)
	}
	return words[0], nil
}
