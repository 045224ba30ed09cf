package segment

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/kseg/kseg/internal/vfs"
)

// Access is the way in which a log is read.
type Access uint8

// The ways to read. They give the same results.
const (
	Auto  Access = iota // a mapping, but pread for small files and where mapping fails
	Mmap                // a mapping or an error, for a file on the disk
	Pread               // pread into a reused buffer
)

// mapFrom is the length from which a mapping is worth its system calls.
const mapFrom = 256 << 10

// Options tune a [File]. The zero value suits most uses.
type Options struct {
	// FS, if set, has the files in place of the disk. Those that offer [io.ReaderAt] are read in place.
	FS     fs.FS
	Access Access
	// InflateLimit bounds the decompressed records of one batch, in bytes. Zero means 256 MiB.
	InflateLimit int
	// Jobs bounds the goroutines of [Walk] and [File.Summarize]. Zero means GOMAXPROCS.
	Jobs int
	// ChunkBytes is the usual length of the chunks of [Walk], which holds the results of about two
	// for each job. Zero means 4 MiB.
	ChunkBytes int
	// SparePageCache takes what the reading brings into the page cache out of it again, and leaves
	// what was there, so that a running broker's consumers keep their pages. It acts on Linux, for
	// root and for a user who owns the log or may write it.
	SparePageCache bool
	// OnRead, if set, is called before n bytes of the log or an index are read or, in a mapping,
	// reached. It may block, to limit the rate; its error ends the read. Calls may be concurrent.
	OnRead func(ctx context.Context, n int) error
	// OnBatch, if set, is lent the cursor at each batch that [File.Summarize] counts, and must not
	// move it. With one job, the calls are in order and each batch has one.
	OnBatch func(*Cursor)
}

// File is an open segment. It is safe for concurrent use.
type File struct {
	path    string
	base    int64
	size    int64
	options Options
	file    *vfs.File
	// remote is set if reads are dear, and unindexed if no index is to be looked for.
	remote, unindexed bool
	// uncached is nil unless the page cache is spared, and has been looked at.
	uncached    atomic.Pointer[vfs.Uncached]
	lookAtCache sync.Once

	mu      sync.Mutex
	closed  bool
	views   sync.WaitGroup
	mapping vfs.Mapping // made by the first view that wants it
	mapErr  error
}

// Open opens a .log, also one that ends in .deleted, .swap or .cleaned, or any other run of
// batches, such as a KRaft .checkpoint. It reads nothing yet.
func Open(path string, options Options) (*File, error) {
	file, err := vfs.Open(options.FS, path)
	if err != nil {
		return nil, err
	}
	return newFile(file, options), nil
}

func newFile(file *vfs.File, options Options) *File {
	base, _ := ParseName(file.Path())
	f := &File{path: file.Path(), base: base, size: file.Size(), options: options, file: file, remote: file.Remote()}
	if file.Sequential() {
		f.options.Jobs = 1
	}
	if f.size <= heldBytes {
		f.noteUncached()
	}
	return f
}

// noteUncached comes before much of the log is read. For a large log it takes milliseconds, which
// a seek should not pay.
func (f *File) noteUncached() {
	if f.options.SparePageCache {
		f.lookAtCache.Do(func() { f.uncached.Store(f.file.Uncached()) })
	}
}

// Path returns the path given to [Open].
func (f *File) Path() string { return f.path }

// BaseOffset returns the number in the file's name, or 0 if [ParseName] finds none. That is right
// for a KRaft snapshot, whose offsets count from 0.
func (f *File) BaseOffset() int64 { return f.base }

// Size returns the length that the log had when it was opened.
func (f *File) Size() int64 { return f.size }

// Close waits for running views, and releases the mapping and the descriptor.
func (f *File) Close() error {
	f.mu.Lock()
	closed := f.closed
	f.closed = true
	f.mu.Unlock()
	if closed {
		return f.pathError(fs.ErrClosed)
	}
	f.views.Wait()
	err := f.mapping.Close()
	f.uncached.Load().Drop()
	return errors.Join(err, f.file.Close())
}

// View lends fn a cursor at the start of the log, and returns fn's error or else the cursor's.
// Neither the cursor nor any bytes from it may be used after fn returns, or on another goroutine.
func (f *File) View(ctx context.Context, fn func(*Cursor) error) error {
	return f.view(ctx, f.options.Access, fn)
}

func (f *File) view(ctx context.Context, access Access, fn func(*Cursor) error) error {
	mapping, err := f.acquire(access)
	if err != nil {
		return err
	}
	defer f.views.Done()
	c := newCursor(ctx, f, mapping)
	defer c.close()
	run := func() error {
		err := cmp.Or(fn(c), c.Err())
		c.recycle() // not after a panic, which may leave a decoder in any state
		return err
	}
	if mapping == nil {
		return run()
	}
	err = mapping.Guard(run)
	// The rest of a truncated file's last page reads as zeros, without a fault.
	if f.file.Shrunk() {
		return f.pathError(ErrShrunk)
	}
	if err == vfs.ErrFault { //nolint:errorlint // A wrapped one comes from another file's view.
		return f.pathError(err)
	}
	return err
}

// acquire counts a view in, and returns the mapping for it, or nil if it is to use pread.
func (f *File) acquire(access Access) (vfs.Mapping, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, f.pathError(fs.ErrClosed)
	}
	if access == Pread || f.size == 0 || access == Auto && f.size < mapFrom || !f.file.OnDisk() {
		f.views.Add(1)
		return nil, nil
	}
	if f.mapping == nil && f.mapErr == nil {
		f.mapping, f.mapErr = f.file.Map()
	}
	if f.mapErr != nil && access == Mmap {
		return nil, f.mapErr
	}
	f.views.Add(1)
	return f.mapping, nil
}

func (f *File) pathError(err error) error { return &fs.PathError{Op: "read", Path: f.path, Err: err} }

// admit is called before n bytes are read.
func (f *File) admit(ctx context.Context, n int) error {
	if err := ctx.Err(); err != nil || f.options.OnRead == nil {
		return err
	}
	return f.options.OnRead(ctx, n)
}
