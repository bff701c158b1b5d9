package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// SQLSTATE codes, and classes of them.
const (
	rolledBack, outOfResources, intervention, systemError = "40", "53", "57", "58"
	readOnly, lockTimeout                                 = "25006", "55P03"
)

// unreachable drops the cause's identity, so that a timeout of ours is not
// mistaken for the end of the caller's context.
func unreachable(cause error) error {
	return sqlstore.Unavailable(fmt.Errorf("%w: %s", sqlstore.ErrUnreachable, cause.Error()))
}

// refusal returns the server's answer if it rolled the transaction back and kept the session.
func refusal(err error) (*pgconn.PgError, bool) {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return failure, ok && failure.SeverityUnlocalized == "ERROR"
}

// classify marks the failures that may pass.
func classify(err error) error {
	if err == nil {
		return nil
	}
	failure, refused := refusal(err)
	if !refused {
		return unreachable(err)
	}
	switch class := failure.Code[:2]; {
	case class == rolledBack:
		return sqlstore.Unavailable(fmt.Errorf("%w: %w", sqlstore.ErrRetry, err))
	case class == outOfResources, class == systemError:
		return sqlstore.Unavailable(err)
	case class == intervention, failure.Code == readOnly, failure.Code == lockTimeout:
		return unreachable(err)
	default:
		return fmt.Errorf("postgres: %w", err)
	}
}

// classifyCommit leaves in doubt whatever was sent and not plainly refused.
func classifyCommit(err error) error {
	if _, refused := refusal(err); err == nil || refused {
		return classify(err)
	}
	return sqlstore.InDoubt(errors.New(err.Error()))
}
