package frontdesk_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/frontdesk/frontdesk"

// layers lists the top-level folders. Imports point down it, never up.
var layers = []string{"examples", "cmd", "frontdesktest", ".", "adapters", "dmi", "agentline", "waypoint", "feedback", "receipts", "storage", "internal"}

var (
	domain       = []string{"dmi", "agentline", "waypoint", "feedback", "receipts"}
	testPrograms = []string{"internal/e2e", "internal/waypointhost"}
)

func layerOf(dir string) string {
	top, _, _ := strings.Cut(dir, "/")
	return top
}

// eachImport visits every import of every file that is not a test's.
func eachImport(t *testing.T, visit func(dir, imported string)) {
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		name = filepath.ToSlash(name)
		if slices.Contains(testPrograms, name) || strings.HasPrefix(entry.Name(), ".") && name != "." && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			visit(path.Dir(name), importPath(spec))
		}
		return nil
	}))
}

func importPath(spec *ast.ImportSpec) string {
	unquoted, _ := strconv.Unquote(spec.Path.Value)
	return unquoted
}

func TestImportsPointDown(t *testing.T) {
	seen := 0
	eachImport(t, func(dir, imported string) {
		require.Contains(t, layers, layerOf(dir), "a new top-level folder needs a place in the order")
		if rest, ours := strings.CutPrefix(imported, module); ours {
			seen++
			target := layerOf(path.Clean("." + rest))
			assert.GreaterOrEqual(t, slices.Index(layers, target), slices.Index(layers, layerOf(dir)), "%s imports %s", dir, imported)
		}
	})
	assert.NotZero(t, seen)
}

func TestDomainPackagesArePure(t *testing.T) {
	impure := []string{"net/http", "database/sql", "os", module + "/internal/httpx"}
	drivers := []string{module + "/storage/sqlite", module + "/storage/postgres"}
	eachImport(t, func(dir, imported string) {
		if slices.Contains(domain, layerOf(dir)) {
			assert.NotContains(t, impure, imported, dir)
		}
		if !slices.Contains([]string{"examples", "cmd", "storage"}, layerOf(dir)) {
			assert.NotContains(t, drivers, imported, "%s would link a database driver into every host", dir)
		}
	})
}
