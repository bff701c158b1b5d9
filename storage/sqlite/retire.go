package sqlite

import (
	"fmt"
	"os"
)

const retiredSuffix = ".moved"

// Retire marks the database at path as one whose line goes on elsewhere. [Open] and
// [Backup] refuse it until the mark, an empty file named path+".moved", is removed.
func Retire(path string) error { return createPrivate(path + retiredSuffix) }

func refuseRetired(path string) error {
	mark := path + retiredSuffix
	if _, err := os.Lstat(mark); err == nil {
		return fmt.Errorf("its line was moved to another database, and using both would fork the receipt chain; to go back to this one, remove %s", mark)
	}
	return nil
}
