package repair

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// smallRemainder is up to how many bytes of what stays are searched for damage too. More would
// prolong an outage by reading the whole disk, for segments on which no verdict rests.
const smallRemainder = 256 << 20

// confirmer holds a plan to the files.
type confirmer struct {
	read         segment.Options
	trustModTime bool
	// moving is set if the files are copied first, which only regular ones can be.
	moving bool
}

// settle chooses segments until the batches confirm all that were chosen.
func (p *planner) settle(ctx context.Context, by confirmer) error {
	for again := true; again; {
		p.choose()
		again = false
		for _, c := range p.candidates {
			skip := by.confirm(ctx, c)
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if skip == nil {
				continue
			}
			if c.skip, again = skip, true; skip.leavesAll() {
				c.whole, c.leftovers = false, nil
			}
		}
	}
	return nil
}

// confirm returns why a candidate must be skipped after all, or nil.
func (by confirmer) confirm(ctx context.Context, c *candidate) *Skip {
	if c.skip != nil && c.skip.leavesAll() || c.listed && c.count <= c.confirmed {
		return nil
	}
	if skip := by.examine(c); skip != nil || c.count == 0 {
		return skip
	}
	c.confirmed = c.count
	floors := c.sizeFloors()
	small := c.Bytes()-c.oldestBytes(c.count) <= smallRemainder
	for i := range c.Segments {
		if i >= c.count && !small && !slices.ContainsFunc(floors, func(f floor) bool { return f.missing > 0 }) {
			break
		}
		scan, skip := by.scan(ctx, c, i)
		if skip == nil && i < c.count {
			skip = by.confirmAge(c, i, scan.MaxTimestamp)
		}
		if skip != nil {
			return skip
		}
		for f := range floors {
			if i > floors[f].last {
				floors[f].missing -= scan.ValidBytes
			}
		}
	}
	if slices.ContainsFunc(floors, func(f floor) bool { return f.missing > 0 }) {
		return skipFor(skipContradicted, "its files exceed retention.bytes, but its valid batches do not. Run kseg "+
			"verify on it")
	}
	return nil
}

// examine looks at the kinds of the files, and adds the producer snapshots from before the first
// segment to the leftovers. A broker removes those, and an interrupted prune may leave one.
func (by confirmer) examine(c *candidate) *Skip {
	root, err := openPartition(c.Dir, c.Partition)
	if err != nil {
		return skipUnopened(err)
	}
	defer root.Close()
	entries, err := entriesOf(root, c.whole)
	if err != nil {
		return skipFor(skipUnreadable, "it cannot be listed: %v", err)
	}
	for _, e := range entries {
		file := statefile.ParseFileName(e.Name)
		ofSegment := file.Canonical && file.Suffix == statefile.NoSuffix && len(c.Segments) > 0 &&
			file.Offset < c.Segments[c.count].BaseOffset
		if ofSegment && !c.listed && e.Type.IsRegular() && file.Kind == statefile.ProducerSnapshot &&
			file.Offset < c.Segments[0].BaseOffset {
			c.leftovers = append(c.leftovers, facts.Leftover{Name: e.Name})
		}
		if e.Type.IsRegular() || c.whole && e.Type.IsDir() {
			continue
		}
		if c.whole && by.moving || !c.whole && (ofSegment || by.moving && brokerRemoves(e.Name) && file.Suffix == statefile.Deleted) {
			return skipFor(skipLinked, "%s is a symbolic link, or otherwise not a regular file", e.Name)
		}
	}
	c.listed = true
	return nil
}

// entriesOf lists a directory by name, without following links. In a deep listing a folder comes
// before its content.
func entriesOf(root *os.Root, deep bool) ([]vfs.Entry, error) {
	entries, err := vfs.ReadDir(nil, root.Name())
	for i := 0; deep && err == nil && i < len(entries); i++ {
		if !entries[i].IsDir() {
			continue
		}
		var below []vfs.Entry
		below, err = vfs.ReadDir(nil, filepath.Join(root.Name(), entries[i].Name))
		for _, e := range below {
			entries = append(entries, vfs.Entry{Name: filepath.Join(entries[i].Name, e.Name), Type: e.Type})
		}
	}
	return entries, err
}

// scan reads every batch of the i-th segment, and skips the partition if any is damaged.
func (by confirmer) scan(ctx context.Context, c *candidate, i int) (facts.Scan, *Skip) {
	s := &c.Segments[i]
	scan := facts.Scan{NextOffset: s.BaseOffset, MaxTimestamp: facts.NoTimestamp}
	sound := true
	err := partition.ViewSegment(ctx, c.Partition, s.BaseOffset, by.read, func(cursor *segment.Cursor) error {
		for sound && cursor.Next() {
			b := cursor.Batch()
			if sound = b.ValidCRC() && b.BaseOffset() >= scan.NextOffset; sound {
				scan.NextOffset, scan.MaxTimestamp = b.LastOffset()+1, max(scan.MaxTimestamp, b.MaxTimestamp())
				scan.ValidBytes += int64(b.Size())
			}
		}
		return nil
	})
	if corruption, ok := errors.AsType[*segment.CorruptionError](err); ok {
		sound = partition.Unfinished(c.Partition, i == len(c.Segments)-1, corruption.Tail)
	} else if err != nil {
		return scan, skipFor(skipDamage, "segment %d cannot be read: %v", s.BaseOffset, vfs.Cause(err))
	}
	switch {
	case !sound:
		return scan, skipFor(skipDamage, "segment %d is damaged at byte %d. Run kseg verify on it", s.BaseOffset,
			scan.ValidBytes)
	case i < c.count && scan.NextOffset > c.End(i):
		return scan, skipFor(skipDamage, "segment %d goes on to offset %d, past the start of the next. Run kseg "+
			"verify on it", s.BaseOffset, scan.NextOffset-1)
	}
	return scan, nil
}

// confirmAge checks that the batches of the i-th segment are as old as was taken for its removal.
func (by confirmer) confirmAge(c *candidate, i int, newest int64) *Skip {
	notAfter, byAge := c.newestAllowed(i)
	taken, source := c.Timestamp(i)
	switch s := &c.Segments[i]; {
	case !byAge || s.Bytes == 0:
	case newest < 0 && source == retention.FromModTime && !by.trustModTime:
		return skipFor(skipContradicted, "segment %d has no timestamps, so only the file's modification time shows "+
			"its age. Add --trust-mtime if that is right", s.BaseOffset)
	case newest < 0 && source != retention.FromModTime:
		return skipFor(skipContradicted, "segment %d has no timestamps, though its time index has. Run kseg "+
			"repair on it", s.BaseOffset)
	case newest > notAfter:
		return skipFor(skipContradicted, "segment %d is dated %s by its %s, but holds a record of %s. Run kseg "+
			"repair on it",
			s.BaseOffset, text.Time(taken), source, text.Time(newest))
	}
	return nil
}

// newestAllowed returns the newest timestamp that the i-th segment may hold, if it goes for its age.
func (c *candidate) newestAllowed(i int) (ms int64, byAge bool) {
	var bounds []int64
	for _, v := range []*view{&c.own, &c.asked} {
		if i < v.Deleted && v.Segments[i].Reason == retention.ByTime {
			limit, _ := v.policy.Limits()
			age, _ := limit.Value()
			bounds = append(bounds, c.Now-age-1)
		}
	}
	if reason := c.reason(i); reason == ByBefore && c.notAfter != nil {
		bounds = append(bounds, *c.notAfter)
	} else if reason == ByFree {
		taken, _ := c.Timestamp(i)
		bounds = append(bounds, taken)
	}
	if len(bounds) == 0 {
		return 0, false
	}
	return slices.Min(bounds), true
}

// floor is a size limit that the segments after the last one to go for it must still reach.
type floor struct {
	last    int
	missing int64
}

func (c *candidate) sizeFloors() (floors []floor) {
	for _, v := range []*view{&c.own, &c.asked} {
		for i := min(c.count, v.Deleted) - 1; i >= 0; i-- {
			if v.Segments[i].Reason == retention.BySize {
				_, limit := v.policy.Limits()
				bytes, _ := limit.Value()
				floors = append(floors, floor{i, bytes})
				break
			}
		}
	}
	return floors
}
