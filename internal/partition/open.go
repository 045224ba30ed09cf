package partition

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"

	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// OptionsFor returns options that open p's files. Beside a running broker they spare the page cache,
// from which its consumers are served.
func OptionsFor(p *facts.Partition, options segment.Options) segment.Options {
	options.FS, options.SparePageCache = p.FS, options.SparePageCache || p.Locked
	return options
}

// OpenSegment opens the .log of p that has a base offset.
func OpenSegment(p *facts.Partition, base int64, options segment.Options) (*segment.File, error) {
	return segment.Open(p.File(base, ".log"), OptionsFor(p, options))
}

// ViewSegment lends fn a cursor on one .log of p. It checks no CRC: to read records, use a [Log].
func ViewSegment(ctx context.Context, p *facts.Partition, base int64, options segment.Options, fn func(*segment.Cursor) error) error {
	return ViewFile(ctx, p.File(base, ".log"), OptionsFor(p, options), fn)
}

// ViewFile is [ViewSegment] for any file of batches.
func ViewFile(ctx context.Context, path string, options segment.Options, fn func(*segment.Cursor) error) error {
	file, err := segment.Open(path, options)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.View(ctx, fn)
}

// Changed reports whether a read failed because a running broker removed or cut the file.
func Changed(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, segment.ErrShrunk)
}

// Jobs returns how many goroutines the options allow.
func Jobs(options segment.Options) int { return cmp.Or(max(options.Jobs, 0), runtime.GOMAXPROCS(0)) }
