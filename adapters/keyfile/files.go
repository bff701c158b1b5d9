package keyfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

// read returns the text of a secret file, which it first closes to other users.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("keyfile: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("keyfile: %w", err)
	}
	if mode := info.Mode(); mode.IsRegular() && mode&0o077 != 0 {
		// A secret mounted read-only for a group cannot be changed, and is safe.
		if err := file.Chmod(0o600); err != nil && mode&0o007 != 0 {
			return nil, fmt.Errorf("keyfile: %s is open to every user and must be mode 0600: %w", path, err)
		}
	}
	return io.ReadAll(textfile.UTF8(file))
}

func readOrCreate(path string, content func() []byte) ([]byte, error) {
	text, err := read(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if err := create(path, content()); err != nil {
		return nil, err
	}
	return read(path)
}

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
			err = fmt.Errorf("keyfile: writing %s: %w", path, err)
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
