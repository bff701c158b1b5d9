//go:build !unix

package feedbackhttp

// view returns the start of the file.
func (f serialFile) view(size int64) (data []byte, done func(), err error) {
	data = make([]byte, size)
	_, err = f.ReadAt(data, 0)
	return data, func() {}, err
}
