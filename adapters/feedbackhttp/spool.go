package feedbackhttp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/storage"
)

// spool keeps a large body, and then its answer, in a temporary file. Headers pass
// straight to the connection, which does not send them before the body.
type spool struct {
	http.ResponseWriter
	file       serialFile
	start, end int64 // of the answer that has not been sent; the body comes before it
	full       bool  // so the answer goes straight to the client
}

func newSpool(w http.ResponseWriter, disk *sync.Mutex) (*spool, error) {
	file, err := createSerialFile(disk)
	if err != nil {
		return nil, fmt.Errorf("without a temporary file, a slow client holds up other large requests: %w", err)
	}
	return &spool{ResponseWriter: w, file: file}, nil
}

// fill takes in a body, and returns its size.
func (s *spool) fill(body io.Reader) (int64, error) {
	size, err := io.Copy(io.NewOffsetWriter(s.file, 0), body)
	if err != nil && !errors.Is(err, errCutShort) {
		err = fmt.Errorf("%w: spooling a body: %w", storage.ErrUnavailable, err)
	}
	s.start, s.end = size, size
	return size, err
}

// body returns what fill took in.
func (s *spool) body() ([]byte, error) {
	body := make([]byte, s.start)
	_, err := s.file.ReadAt(body, 0)
	return body, err
}

func (s *spool) Write(data []byte) (int, error) {
	if !s.full {
		if _, err := s.file.WriteAt(data, s.end); err == nil {
			s.end += int64(len(data))
			return len(data), nil
		}
		s.full = true
		if err := s.send(); err != nil {
			return 0, err
		}
	}
	return httpx.NewDownload(s.ResponseWriter).Write(data)
}

// send passes on the answer so far.
func (s *spool) send() error {
	_, err := io.Copy(httpx.NewDownload(s.ResponseWriter), io.NewSectionReader(s.file, s.start, s.end-s.start))
	s.end = s.start
	return err
}

// Unwrap serves http.ResponseController.
func (s *spool) Unwrap() http.ResponseWriter { return s.ResponseWriter }

// serialFile shares a lock with the other spools' files, since each call on a file
// takes a thread while it lasts, and each thread megabytes of stack.
type serialFile struct {
	file  *os.File
	disk  *sync.Mutex
	named bool
}

func createSerialFile(disk *sync.Mutex) (serialFile, error) {
	disk.Lock()
	defer disk.Unlock()
	file, err := os.CreateTemp("", "frontdesk-feedback-*")
	// Without a name, the text cannot outlast a crash. Windows removes only closed files.
	return serialFile{file: file, disk: disk, named: err == nil && os.Remove(file.Name()) != nil}, err
}

func (f serialFile) WriteAt(data []byte, offset int64) (int, error) {
	f.disk.Lock()
	defer f.disk.Unlock()
	return f.file.WriteAt(data, offset)
}

func (f serialFile) ReadAt(buffer []byte, offset int64) (int, error) {
	f.disk.Lock()
	defer f.disk.Unlock()
	return f.file.ReadAt(buffer, offset)
}

func (f serialFile) discard() {
	f.disk.Lock()
	defer f.disk.Unlock()
	_ = f.file.Close() // nothing in it is wanted
	if f.named {
		_ = os.Remove(f.file.Name())
	}
}
