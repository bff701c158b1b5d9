//go:build unix

package feedbackhttp

import "syscall"

// view returns the start of the file, which is read-only and good until done. Being
// mapped, it takes no memory that the system cannot have back.
func (f serialFile) view(size int64) (data []byte, done func(), err error) {
	data, err = syscall.Mmap(int(f.file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED) //nolint:gosec // a descriptor is an int
	return data, func() { _ = syscall.Munmap(data) }, err
}
