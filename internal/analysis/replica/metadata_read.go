package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// batchID identifies a batch of the metadata log, which every node stores byte for byte alike.
type batchID struct {
	offset int64
	epoch  int32
	crc    uint32
}

func idOf(c *segment.Cursor) batchID {
	b := c.Batch()
	return batchID{b.BaseOffset(), b.LeaderEpoch(), b.ComputeCRC()}
}

// read visits the copy's batches, and stops at the first damage or hole.
func (c *MetadataCopy) read(ctx context.Context, options segment.Options, visit func(*segment.Cursor)) error {
	var next int64
	for i, s := range c.Segments {
		if i > 0 && s.BaseOffset != next {
			return fmt.Errorf("segment %d follows offset %d", s.BaseOffset, next-1)
		}
		next = s.BaseOffset
		err := partition.ViewSegment(ctx, c.Partition, s.BaseOffset, options, func(cursor *segment.Cursor) error {
			for ; cursor.Next(); next = cursor.Batch().LastOffset() + 1 {
				if err := cursor.Batch().CheckCRC(); err != nil {
					return cursor.Locate(err)
				} else if offset := cursor.Batch().BaseOffset(); offset != next {
					return cursor.Locate(fmt.Errorf("offset %d follows offset %d", offset, next-1))
				}
				visit(cursor)
			}
			return nil
		})
		damage, damaged := errors.AsType[*segment.CorruptionError](err)
		if err != nil && (!damaged || !partition.Unfinished(c.Partition, i == len(c.Segments)-1, damage.Tail)) {
			return err
		}
	}
	return nil
}

// survey finds how far the copy goes, whether it is one history, and who its voters are.
func (c *MetadataCopy) survey(ctx context.Context, options segment.Options) {
	state, _ := vfs.ReadFile(c.FS, filepath.Join(c.Path, statefile.QuorumStateFile), limits.CheckpointBytes) // the log may tell instead
	c.quorum.Voters, c.Start, c.End, c.LastEpoch = kraft.StateVoters(state), 0, 0, 0
	if len(c.Segments) > 0 {
		c.Start, c.End = c.Segments[0].BaseOffset, c.Segments[0].BaseOffset
	}
	snapshot := c.readSnapshotVoters(ctx, options)
	err := c.read(ctx, options, func(cursor *segment.Cursor) {
		b := cursor.Batch()
		if b.LeaderEpoch() < c.LastEpoch && c.Broken == "" {
			c.Broken = fmt.Sprintf("at offset %d the epoch falls from %d to %d", b.BaseOffset(), c.LastEpoch, b.LeaderEpoch())
		}
		c.End, c.LastEpoch, c.LastWrite = b.LastOffset()+1, b.LeaderEpoch(), b.MaxTimestamp()
		if b.BaseOffset() >= c.Segments[len(c.Segments)-1].BaseOffset {
			c.ActiveBytes = cursor.Position() + int64(b.Size())
		}
		c.takeVoters(cursor)
	})
	switch replayed := c.Broker.Metadata; {
	case err != nil:
		c.Broken = err.Error()
	case c.End == 0:
		c.Broken = "it holds no records"
	case c.Start > snapshot.EndOffset:
		c.Broken = fmt.Sprintf("no snapshot covers the offsets before %d", c.Start)
	case c.Incomplete || replayed != nil && replayed.Path == c.Path && replayed.Incomplete:
		c.Broken = cmp.Or(c.Broken, "not all of its records can be replayed")
	case c.Start == c.End:
		c.LastEpoch = snapshot.Epoch
	}
}

// readSnapshotVoters returns the newest snapshot, or the zero value, and takes the voters from it.
func (c *MetadataCopy) readSnapshotVoters(ctx context.Context, options segment.Options) (newest facts.RaftSnapshot) {
	if len(c.Snapshots) == 0 {
		return newest
	}
	newest, options.FS = c.Snapshots[len(c.Snapshots)-1], c.FS
	// The replay has reported a snapshot that cannot be read.
	_ = partition.ViewFile(ctx, filepath.Join(c.Path, statefile.RaftSnapshotName(newest)), options, func(cursor *segment.Cursor) error {
		for cursor.Next() && cursor.Batch().Control() {
			c.takeVoters(cursor)
		}
		return nil
	})
	return newest
}

func (c *MetadataCopy) takeVoters(cursor *segment.Cursor) {
	if !cursor.Batch().Control() {
		return
	}
	for records := cursor.Records(); records.Next(); {
		c.quorum.Apply(records.Record())
	}
}

func (c *MetadataCopy) batches(ctx context.Context, options segment.Options) (all []batchID) {
	_ = c.read(ctx, options, func(cursor *segment.Cursor) { all = append(all, idOf(cursor)) }) // the survey has met any damage
	return all
}

// compareWith finds where the copy first differs from the longest. It returns the offset at which
// they agree again after that, or -1.
func (c *MetadataCopy) compareWith(ctx context.Context, options segment.Options, longest *MetadataCopy, batches []batchID) (joins int64) {
	from, to := max(c.Start, longest.Start), min(c.End, longest.End)
	if from >= to {
		// Nothing overlaps, but in one history the copy that ends first was not written last.
		first, last := c, longest
		if c.End > longest.End {
			first, last = longest, c
		}
		if last.Start < last.End && (first.LastWrite > last.LastWrite || first.LastEpoch > last.LastEpoch) {
			c.FirstDifference, c.Unrelated = new(first.Start), true
		}
		return -1
	}
	joins, agreed := -1, false
	_ = c.read(ctx, options, func(cursor *segment.Cursor) { // the survey has met any damage
		if b := cursor.Batch(); b.LastOffset() < from || b.BaseOffset() >= to {
			return
		}
		id := idOf(cursor)
		i, found := slices.BinarySearchFunc(batches, id.offset, func(b batchID, offset int64) int { return cmp.Compare(b.offset, offset) })
		switch same := found && batches[i] == id; {
		case !same && c.FirstDifference == nil:
			c.FirstDifference, c.Unrelated = new(max(id.offset, from)), !agreed
		case same && c.FirstDifference != nil && joins < 0:
			joins = id.offset
		case same:
			agreed = true
		}
	})
	return joins
}
