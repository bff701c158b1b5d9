package storagetest

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

func receive(t *testing.T, inbox <-chan []byte) []byte {
	t.Helper()
	select {
	case message := <-inbox:
		return message
	case <-time.After(time.Minute):
		require.FailNow(t, "no message arrived")
		return nil
	}
}

func testPublish(t *testing.T, store storage.Store) {
	store.Publish(t.Context(), "topic", []byte("too early"))
	ctx, cancel := context.WithCancel(t.Context())
	first, second := store.Subscribe(ctx, "topic"), store.Subscribe(t.Context(), "topic")

	store.Publish(t.Context(), "topic\x00", []byte("elsewhere"))
	messages := []string{"one", "", "\x00\xff"}
	for _, message := range messages {
		store.Publish(t.Context(), "topic", []byte(message))
	}
	for _, inbox := range []<-chan []byte{first, second} {
		for _, message := range messages {
			assert.Equal(t, []byte(message), receive(t, inbox))
		}
	}

	cancel()
	_, open := <-first
	assert.False(t, open)
}

func testPublishOnCommit(t *testing.T, store storage.Store) {
	inbox := store.Subscribe(t.Context(), "topic")
	require.Error(t, store.Update(t.Context(), nil, func(tx storage.Tx) error {
		tx.Publish("topic", []byte("undone"))
		return errRefused
	}))
	update(t, store, func(tx storage.Tx) { tx.Publish("topic", []byte("committed")) })
	assert.Equal(t, "committed", string(receive(t, inbox)))
}

func testGap(t *testing.T, store storage.Store) {
	const sent = 2000
	inbox := store.Subscribe(t.Context(), "topic")
	for i := range sent {
		store.Publish(t.Context(), "topic", []byte(strconv.Itoa(i)))
	}
	for i := range sent {
		message := receive(t, inbox)
		if message == nil {
			return
		}
		require.Equal(t, strconv.Itoa(i), string(message), "a message was lost without a gap")
	}
}
