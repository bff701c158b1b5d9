// Package pgtest gives tests a real PostgreSQL: most need only [DSN].
//
// It runs the machine's own binaries on a free loopback port, unless
// FRONTDESK_TEST_POSTGRES holds the URL of a server to make databases in. With
// neither, the test is skipped, or fails if CI is "true".
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

const variable = "FRONTDESK_TEST_POSTGRES"

// DSN returns the URL of an empty database that lasts as long as the test.
func DSN(t testing.TB) string { return New(t).NewDatabase(t) }

// New returns a server that subtests can share. It is not for stopping: see [Start].
func New(t testing.TB) *Server {
	if dsn := os.Getenv(variable); dsn != "" {
		return &Server{dsn: dsn}
	}
	return Start(t)
}

// NewDatabase returns the URL of an empty database. options follow CREATE DATABASE.
func (s *Server) NewDatabase(t testing.TB, options ...string) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, s.dsn, "CREATE DATABASE "+name+" "+strings.Join(options, " "))
	if s.data == "" {
		t.Cleanup(func() { Exec(t, s.dsn, "DROP DATABASE "+name+" WITH (FORCE)") })
	}
	location, err := url.Parse(s.dsn)
	require.NoError(t, err, "%s must be a URL", variable)
	location.Path = "/" + name
	return location.String()
}

// Exec runs statements on a connection of their own.
func Exec(t testing.TB, dsn, statements string) {
	t.Helper()
	ctx := context.Background() // the test's context has ended by clean-up time
	conn, err := pgx.Connect(ctx, dsn)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	require.NoError(t, err)
}
