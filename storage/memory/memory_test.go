package memory_test

import (
	"testing"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func TestStore(t *testing.T) {
	storagetest.Run(t, func(*testing.T) storage.Store { return memory.New() })
}

func TestNamespaces(t *testing.T) {
	store := memory.New()
	storagetest.RunNamespaces(t, func(name string) storage.Store { return store.Namespace(name) })
}
