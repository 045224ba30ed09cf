package dump

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
)

// State says what a copy of a record is to a consumer.
type State string

// The states. A copy has the first that applies.
const (
	Leftover     State = "leftover"     // in a file that is no part of the log, such as a .deleted one
	InSnapshot   State = "snapshot"     // in a KRaft snapshot
	BelowStart   State = "below-start"  // below the log start offset
	Unreplicated State = "unreplicated" // at or above the high watermark
	Undecided    State = "undecided"    // in a transaction that is open, lies behind an open one, or has lost its marker
	Aborted      State = "aborted"
	Superseded   State = "superseded" // its key has a later record, in a compacted topic
	Current      State = "current"
)

// Copy is one place where a record is stored.
type Copy struct {
	Path string
	// Position is that of the batch.
	Position          int64
	Offset, Timestamp int64
	Tombstone, Keyed  bool
	// DeleteHorizon is 0 unless the cleaner has given the batch one.
	DeleteHorizon int64
	State         State
	// SupersededBy is the offset of the key's next record, or 0 if there is none.
	SupersededBy int64

	key           string
	transactional bool
}

// Locator finds the physical copies of the records that a query chooses. It reads all that is on
// disk and skips damage, whatever the query says.
type Locator struct {
	Query
	count int
}

// ErrTooManyCopies refuses a search that is too wide to list.
var ErrTooManyCopies = errkind.Newf(errkind.ErrLimit,
	"more than %s records match: narrow the filter, the range or the partitions", text.Number(limits.LocatedCopies))

// Locate returns the copies in a source: for a partition, those of its segments by offset, and then
// those of its other files. Only in a compacted partition does a later record supersede one.
func (l *Locator) Locate(ctx context.Context, source Source, compacted bool) ([]Copy, error) {
	query := l.Query
	query.Read.View, query.Read.SkipDamaged = partition.Disk, true
	var all []Copy
	for _, source := range withOtherFiles(source) {
		s, err := openSession(ctx, &source, &query)
		if errors.Is(err, partition.ErrIncomplete) {
			continue
		} else if err != nil {
			return nil, err
		}
		copies, err := l.collect(ctx, s, compacted)
		if err == nil && source.File == "" && len(copies) > 0 {
			err = classify(ctx, s, copies, compacted)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, copies...)
	}
	return all, nil
}

// withOtherFiles adds the files of a whole partition that hold records and are no segments.
func withOtherFiles(source Source) []Source {
	p, sources := source.Partition, []Source{source}
	if source.File != "" || p.Only != nil {
		return sources
	}
	for _, file := range p.Leftovers {
		if kind := statefile.ParseFileName(file.Name).Kind; kind == statefile.Log || kind == statefile.RaftSnapshot {
			sources = append(sources, Source{Partition: p, File: filepath.Join(p.Path, file.Name)})
		}
	}
	for _, s := range p.Snapshots {
		sources = append(sources, Source{Partition: p, File: p.File(s.EndOffset, fmt.Sprintf("-%010d.checkpoint", s.Epoch))})
	}
	return sources
}

func (l *Locator) collect(ctx context.Context, s *session, withKeys bool) (all []Copy, err error) {
	state := Current
	if filepath.Ext(s.File) == ".checkpoint" {
		state = InSnapshot
	} else if s.File != "" {
		state = Leftover
	}
	err = partition.Walk(ctx, s.log, s.from, s.to, func(c *partition.Cursor) (copies []Copy) {
		var room scratch
		for len(copies) < matchesPerResult && s.nextData(c, &room) {
			copies = append(copies, copyAt(c, state, withKeys))
		}
		return copies
	}, func(copies []Copy) error {
		if all, l.count = append(all, copies...), l.count+len(copies); l.count > limits.LocatedCopies {
			return ErrTooManyCopies
		}
		return nil
	})
	return all, err
}

func copyAt(c *partition.Cursor, state State, withKey bool) Copy {
	b, r := c.Batch(), c.Record()
	found := Copy{
		Path: c.Path(), Position: c.Position(), Offset: r.Offset, Timestamp: r.Timestamp,
		Tombstone: r.Value == nil, Keyed: r.Key != nil, State: state, transactional: b.Transactional(),
	}
	if horizon, ok := b.DeleteHorizon(); ok {
		found.DeleteHorizon = horizon
	}
	if withKey {
		found.key = string(r.Key)
	}
	return found
}
