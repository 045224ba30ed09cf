package segment

import (
	"io"

	"github.com/kseg/kseg/internal/vfs"
)

// A read of a remote object costs far more than its bytes, so few and large ones are made.
const (
	remoteMinAhead = 64 << 10
	remoteMaxAhead = 4 << 20
	remoteSkip     = 1 << 20
)

// NewFile is [Open] for the first size bytes of r, such as an object in a bucket. The name gives the
// base offset, and stands in errors. Indexes are used only if [Options.FS] has them beside that name.
//
// A read takes 64 KiB after a seek, and up to 4 MiB at a time while it goes straight on. [Walk] calls
// r from several goroutines. Closing the file leaves r open.
func NewFile(name string, r io.ReaderAt, size int64, options Options) *File {
	f := newFile(vfs.NewFile(name, r, max(size, 0)), options)
	f.unindexed = options.FS == nil
	return f
}

// readAheadAt sets how far to read beyond what is needed at pos. The bytes in reach stop at end.
func (w *window) readAheadAt(pos, end int64) {
	least, most, skip, growth := minAhead, maxAhead, int64(shortSkip), 2
	if w.file.remote {
		least, most, skip, growth = remoteMinAhead, remoteMaxAhead, remoteSkip, 4
	}
	switch {
	case w.file.remote && w.inChunk:
		w.ahead = most
	case w.pos <= pos && pos <= end+skip:
		w.ahead = min(max(growth*w.ahead, least), most)
	default:
		w.ahead = least
	}
}
