package memory_test

import (
	"testing"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func TestFeedbackTable(t *testing.T) {
	storagetest.RunFeedback(t, func(*testing.T) storage.FeedbackStore { return memory.New() })
}
