package vfs

import (
	"errors"
	"io/fs"

	"github.com/kseg/kseg/segment/facts"
)

// Why a part of an archive cannot be read, inside an [fs.PathError].
var (
	ErrOnePass    = errors.New("this needs a second pass, and a stream can be read only once")
	ErrNotReached = errors.New("the archive is cut off or damaged, so this may lie in the part that was lost")
)

// SaveTheStream is the remedy for [ErrOnePass].
const SaveTheStream = "Save the stream as a file, which may be compressed, and give that as the PATH."

// Digest is what was noted of a segment while its bytes went by in a compressed archive or a stream.
// It spares the questions of a verdict a second pass.
type Digest struct {
	Scan facts.Scan
	// Last is the last whole batch.
	Last LastBatch
	// Odd has, in order, the batches that may be the first with some kind of implausible timestamp.
	// Of those that may be backdated it has only the first few.
	Odd []OddBatch
}

// LastBatch is what tells whether the end of a log can be believed.
type LastBatch struct {
	Position, BaseOffset int64
	// Expected is the offset that follows the batch before it.
	Expected        int64
	BadCRC, Wrapper bool
}

// OddBatch is a batch's largest timestamp, and its first record with one of the same kind.
type OddBatch struct {
	MaxTimestamp int64
	Record       facts.Oddity
}

// Member is a file of an archive.
type Member interface {
	// Sequential reports whether going back in the file means decompressing again, or is impossible.
	Sequential() bool
	// Digest returns nil unless the file is a segment that is read sequentially.
	Digest() *Digest
}

// Sequential reports whether the file should be read from front to back, by one reader.
func (f *File) Sequential() bool {
	member, ok := f.reader.(Member)
	return ok && member.Sequential()
}

// Remote reports whether the file comes from a caller's source, where a read may be a request over
// a network.
func (f *File) Remote() bool {
	_, member := f.reader.(Member)
	return f.disk == nil && !member
}

// Digest returns what is known of a segment without reading it, or nil.
func (f *File) Digest() *Digest {
	if member, ok := f.reader.(Member); ok {
		return member.Digest()
	}
	return nil
}

// DigestOf is [File.Digest] for a path. It opens nothing on the disk.
func DigestOf(fsys fs.FS, path string) *Digest {
	if _, mounted := fsys.(*Mounts); !mounted || Tree(fsys, path) == nil {
		return nil
	}
	file, err := Open(fsys, path)
	if err != nil {
		return nil
	}
	defer Close(file)
	return file.Digest()
}

// CutShort reports whether a path lies in an archive that could not be read to its end. Any of
// its directories may then have more entries than are listed.
func CutShort(fsys fs.FS, path string) bool {
	tree, ok := Tree(fsys, path).(interface{ Damage() error })
	return ok && tree.Damage() != nil
}
