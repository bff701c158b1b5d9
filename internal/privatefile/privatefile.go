// Package privatefile reads and writes files that only their owner may read. A
// write is atomic and durable.
package privatefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

const maxMiB = 1

// Read returns the text of a secret file, and closes the file to other users.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := textfile.Read(file, maxMiB)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if mode := info.Mode(); mode.IsRegular() && mode&0o077 != 0 {
		// A secret mounted read-only for a group cannot be changed, and is safe.
		if err := file.Chmod(0o600); err != nil && mode&0o007 != 0 {
			return nil, fmt.Errorf("%s is open to every user and must be mode 0600: %w", path, err)
		}
	}
	return text, nil
}

// ReadOrCreate makes the file first if there is none. Processes that race to do
// so all read the same content.
func ReadOrCreate(path string, content func() []byte) ([]byte, error) {
	text, err := Read(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if err := create(path, content()); err != nil {
		return nil, err
	}
	return Read(path)
}

// Replace writes a file, whether or not it exists.
func Replace(path string, content []byte) error { return write(path, content, os.Rename) }

// create writes a file unless it exists: unlike a rename, a link never replaces one.
func create(path string, content []byte) error {
	return write(path, content, func(from, to string) error {
		if err := os.Link(from, to); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

// write makes content durable under a temporary name and has place give it its
// real one, so that a crash leaves all of the file or none.
func write(path string, content []byte, place func(from, to string) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("writing %s: %w", path, err)
		}
	}()
	dir := filepath.Dir(path)
	if err := makeDir(dir); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(dir, ".new-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(content)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if err := place(temporary.Name(), path); err != nil {
		return err
	}
	return syncDir(dir)
}

// makeDir is os.MkdirAll, made durable.
func makeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(parent)
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a directory
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
