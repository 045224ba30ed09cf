package partition

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// Listing is the entries of a partition directory, sorted into segments and the rest.
type Listing struct {
	// Segments are ordered by base offset, and Others by offset and name.
	Segments []SegmentFiles
	Others   []File
}

// SegmentFiles is a log with its indexes. An entry has no name if there is no such file.
type SegmentFiles struct {
	Base                            int64
	Log, Index, TimeIndex, TxnIndex vfs.Entry
}

// File is an entry with what its name says. A directory's says nothing.
type File struct {
	vfs.Entry
	statefile.FileName
}

// NewFile classifies an entry of a partition directory.
func NewFile(e vfs.Entry) File {
	if e.IsDir() {
		return File{Entry: e}
	}
	return File{e, statefile.ParseFileName(e.Name)}
}

// fileOf is [NewFile] that also knows the names in a folder of tiered segments.
func fileOf(p *facts.Partition, e vfs.Entry) File {
	if p.State != facts.Tiered {
		return NewFile(e)
	}
	if name, id, ok := statefile.ParseTieredName(e.Name); ok && !e.IsDir() && p.SegmentIDs[name.Offset] == id {
		return File{e, name}
	}
	return File{Entry: e}
}

// Current reports whether the file has the name under which a broker uses it.
func (f File) Current() bool { return f.Canonical && f.Suffix == statefile.NoSuffix }

// List lists p's directory as it is now.
func List(p *facts.Partition) (*Listing, error) {
	entries, err := vfs.ReadDir(p.FS, p.Path)
	if err == nil && vfs.CutShort(p.FS, p.Path) {
		err = &fs.PathError{Op: "list", Path: p.Path, Err: vfs.ErrNotReached}
	}
	return NewListing(p, entries), err
}

// Relist returns p with the names and lengths of the files that are there now, or p itself if it
// cannot be listed. A reader starts again from it when a running broker has taken files away.
func Relist(p *facts.Partition) *facts.Partition {
	listing, err := List(p)
	if err != nil || len(listing.Segments)+len(listing.Others) == 0 {
		return p
	}
	size := func(e vfs.Entry) int64 {
		info, _ := vfs.Stat(p.FS, filepath.Join(p.Path, e.Name)) // reading meets any failure
		return info.Bytes
	}
	now := *p
	now.Segments, now.Snapshots, now.Leftovers, now.Gaps = nil, nil, nil, nil
	for _, s := range listing.Segments {
		now.Segments = append(now.Segments, facts.Segment{BaseOffset: s.Base, Bytes: size(s.Log)})
	}
	for _, f := range listing.Others {
		if f.IsLeftover() {
			now.Leftovers = append(now.Leftovers, facts.Leftover{Name: f.Name, Bytes: size(f.Entry)})
		} else if f.Current() && f.Kind == statefile.RaftSnapshot {
			now.Snapshots = append(now.Snapshots, facts.RaftSnapshot{EndOffset: f.Offset, Epoch: f.Epoch})
		}
	}
	return &now
}

// NewListing sorts the entries of a partition directory, which may come in any order.
func NewListing(p *facts.Partition, entries []vfs.Entry) *Listing {
	bases := make([]int64, 0, len(entries)/3)
	for _, e := range entries {
		if strings.HasSuffix(e.Name, ".log") {
			if f := fileOf(p, e); f.Current() {
				bases = append(bases, f.Offset)
			}
		}
	}
	slices.Sort(bases)
	l := &Listing{Segments: make([]SegmentFiles, len(bases))}
	for _, e := range entries {
		f := fileOf(p, e)
		if i, found := slices.BinarySearch(bases, f.Offset); !found || !f.Current() || !l.Segments[i].take(f) {
			l.Others = append(l.Others, f)
		}
	}
	slices.SortFunc(l.Others, func(a, b File) int {
		if a.Offset != b.Offset {
			return cmp.Compare(a.Offset, b.Offset)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return l
}

// take adds a file to the segment, unless it is of another kind.
func (s *SegmentFiles) take(f File) bool {
	switch f.Kind {
	case statefile.Log:
		s.Log = f.Entry
	case statefile.Index:
		s.Index = f.Entry
	case statefile.TimeIndex:
		s.TimeIndex = f.Entry
	case statefile.TxnIndex:
		s.TxnIndex = f.Entry
	default:
		return false
	}
	s.Base = f.Offset
	return true
}

// IsLeftover reports whether one of Others is a file that a starting broker removes or renames.
func (f File) IsLeftover() bool {
	return f.Kind != statefile.Foreign && f.Suffix != statefile.NoSuffix || f.isOrphanIndex()
}

// isOrphanIndex reports whether one of Others is the index of a log that is not there.
func (f File) isOrphanIndex() bool { return f.Current() && new(SegmentFiles).take(f) }

// Of returns those of Others that are of a kind and have their usual name, oldest first.
func (l *Listing) Of(kind statefile.Kind) (found []File) {
	for _, f := range l.Others {
		if f.Kind == kind && f.Current() {
			found = append(found, f)
		}
	}
	return found
}

// FinishSwaps returns the cleaned segments that a starting broker puts in place of the old ones.
// Where the log was renamed and its indexes not yet, it gives those to the segment.
func (l *Listing) FinishSwaps() (swaps []SegmentFiles) {
	for _, swap := range swapsAmong(l.Others) {
		i, found := slices.BinarySearchFunc(l.Segments, swap.Base, func(s SegmentFiles, base int64) int {
			return cmp.Compare(s.Base, base)
		})
		if swap.Log.Name != "" {
			swaps = append(swaps, swap)
		} else if found {
			s := &l.Segments[i]
			s.Index, s.TimeIndex = cmp.Or(swap.Index, s.Index), cmp.Or(swap.TimeIndex, s.TimeIndex)
			s.TxnIndex = cmp.Or(swap.TxnIndex, s.TxnIndex)
		}
	}
	return swaps
}

// swapsAmong groups the finished .swap files by segment.
func swapsAmong(files []File) (swaps []SegmentFiles) {
	for _, f := range statefile.FinishedSwaps(files, func(f File) statefile.FileName { return f.FileName }) {
		if !f.Canonical {
			continue
		}
		if n := len(swaps); n == 0 || swaps[n-1].Base != f.Offset {
			swaps = append(swaps, SegmentFiles{Base: f.Offset})
		}
		swaps[len(swaps)-1].take(f)
	}
	return swaps
}

func leftoverFile(l facts.Leftover) File { return NewFile(vfs.Entry{Name: l.Name}) }

// Swapping reports whether the cleaner was replacing segments of p, one file at a time.
func Swapping(p *facts.Partition) bool {
	return slices.ContainsFunc(p.Leftovers, func(l facts.Leftover) bool { return strings.HasSuffix(l.Name, ".swap") })
}

// Segments returns the segments that hold p's records. The cleaner removes the segments that it has
// merged before it renames their successor, so for a moment, or after a crash, that is a .log.swap.
func Segments(p *facts.Partition) []facts.Segment {
	if !Swapping(p) {
		return p.Segments
	}
	files, bytes := make([]File, len(p.Leftovers)), map[string]int64{}
	for i, l := range p.Leftovers {
		files[i], bytes[l.Name] = leftoverFile(l), l.Bytes
	}
	all := slices.Clone(p.Segments)
	for _, swap := range swapsAmong(files) {
		if i, found := Find(all, swap.Base); !found && swap.Log.Name != "" {
			all = slices.Insert(all, i, facts.Segment{BaseOffset: swap.Base, Bytes: bytes[swap.Log.Name]})
		}
	}
	return all
}

// Bases returns the base offsets of segments.
func Bases(segments []facts.Segment) []int64 {
	bases := make([]int64, len(segments))
	for i := range segments {
		bases[i] = segments[i].BaseOffset
	}
	return bases
}

// Find returns the index of the segment with a base offset, or where it would be.
func Find(segments []facts.Segment, base int64) (i int, found bool) {
	return slices.BinarySearchFunc(segments, base, func(s facts.Segment, base int64) int { return cmp.Compare(s.BaseOffset, base) })
}

// OrphanIndex returns the first base offset in a range that has an index and no log.
func OrphanIndex(p *facts.Partition, within facts.OffsetRange) (base int64, found bool) {
	i, _ := slices.BinarySearchFunc(p.Leftovers, within.First, func(l facts.Leftover, first int64) int {
		return cmp.Compare(leftoverFile(l).Offset, first)
	})
	for _, l := range p.Leftovers[i:] {
		if f := leftoverFile(l); f.Offset > within.Last {
			break
		} else if f.isOrphanIndex() {
			return f.Offset, true
		}
	}
	return 0, false
}
