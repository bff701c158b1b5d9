package sqlite

import (
	"bytes"
	"context"
	"database/sql/driver"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
)

// ownDriver shares no function or hook with the host's own use of SQLite.
var ownDriver = sync.OnceValue(func() *sqlite.Driver {
	// As durable as fsync, without waiting for the log's timestamps. It holds for
	// the whole process, and where the system lacks it, fsync stays.
	_, _ = sqlite.Fdatasync(true)

	d := &sqlite.Driver{}
	// Several times faster than instr, which compares a byte at a time.
	d.MustRegisterFunction("contains", &sqlite.FunctionImpl{
		NArgs: 2, Deterministic: true, VolatileArgs: true,
		Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			text, _ := args[0].([]byte)
			part, _ := args[1].([]byte)
			return bytes.Contains(text, part), nil
		},
	})
	return d
})

// connector makes connections to one file, and applies its pragmas to each.
type connector string

// newConnector takes an absolute path.
func newConnector(path string, pragmas ...string) connector {
	options := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": pragmas}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return connector(location.String())
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return ownDriver().Open(string(c)) }

func (connector) Driver() driver.Driver { return ownDriver() }
