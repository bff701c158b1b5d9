package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// onPostgres compares one and two replicas on PostgreSQL with the durable stock stack on SQLite.
func (b *bench) onPostgres() error {
	for _, replicas := range []int{1, 2} {
		for _, work := range []struct {
			name string
			load load
		}{{"`tools/call`", b.callLoad(32)}, {"Submissions", b.submitLoad(32)}} {
			err := b.withReplicas(replicas, func(ours []*process) error {
				durable, err := b.stock("", "FULL")
				if err != nil {
					return err
				}
				label := fmt.Sprintf("PostgreSQL, %d × `serve`: %s, 32 clients", replicas, work.name)
				return b.race(label, work.load, &contender{name: "frontdesk", replicas: ours}, alone("durable", durable))
			})
			if err != nil {
				return err
			}
		}
	}
	return b.withReplicas(1, func(ours []*process) error { return b.compareReads("PostgreSQL: ", ours[0]) })
}

func (b *bench) withReplicas(count int, use func([]*process) error) error {
	return b.withDatabase(func(url string) error {
		var replicas []*process
		for data := ""; len(replicas) < count; data = replicas[0].data { // which holds their shared key
			replica, err := b.frontdesk(data, "--db="+url)
			if err != nil {
				return err
			}
			replicas = append(replicas, replica)
		}
		return use(replicas)
	})
}

// withDatabase makes a scratch database, and drops it afterwards.
func (b *bench) withDatabase(use func(url string) error) (err error) {
	address, err := url.Parse(b.postgres)
	if err != nil || b.postgres == "" {
		return errors.New("-postgres must be a server's URL")
	}
	ctx := context.Background()
	admin, err := pgx.Connect(ctx, b.postgres)
	if err != nil {
		return err
	}
	defer admin.Close(ctx)
	name := "frontdesk_bench_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		return err
	}
	defer func() {
		b.stopAll()
		_, dropErr := admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
		err = errors.Join(err, dropErr)
	}()

	address.Path = "/" + name
	return use(address.String())
}
