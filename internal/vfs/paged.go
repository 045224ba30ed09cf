package vfs

import "io"

const pageBytes = 256 << 10

// Paged makes a remote file keep what it reads, in large pages, for a search that makes many small
// reads. The file is then for one goroutine.
func (f *File) Paged() *File {
	if f.Remote() {
		source := *f
		f.reader = &pagedReader{&source, map[int64][]byte{}}
	}
	return f
}

type pagedReader struct {
	file  *File
	pages map[int64][]byte
}

func (r *pagedReader) ReadAt(p []byte, pos int64) (n int, err error) {
	for n < len(p) {
		at := pos + int64(n)
		if at >= r.file.size {
			return n, io.EOF
		}
		start := at - at%pageBytes
		if r.pages[start] == nil {
			page := make([]byte, min(pageBytes, r.file.size-start))
			if _, err := r.file.ReadAt(page, start); err != nil {
				return n, err
			}
			r.pages[start] = page
		}
		n += copy(p[n:], r.pages[start][at-start:])
	}
	return n, nil
}
