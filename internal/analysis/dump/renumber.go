package dump

import (
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/kseg/kseg/internal/partition"
)

// Renumbering maps offsets of a source to those of an empty partition into which its exported data
// records are produced.
type Renumbering struct {
	// Records counts the data records that are exported.
	Records int64
	// old has the offsets that were asked for, in order. While counting, below has the number of records
	// between each and the one before it; afterwards that of all records below it.
	old, below []int64
}

// Offset returns the new offset of the first exported record at or behind old, or else the new log
// end. Old must be among those that [Renumber] was given.
func (r *Renumbering) Offset(old int64) int64 {
	i, _ := slices.BinarySearch(r.old, old)
	return r.below[i]
}

// Renumber counts the records that [Write] would write with these options. Offsets has those that are
// to be mapped. Both maps are by the partition's path.
func Renumber(
	ctx context.Context, sources []Source, offsets map[string][]int64, options Options,
) (map[string]*Renumbering, error) {
	all := map[string]*Renumbering{}
	for _, s := range sources {
		old := slices.Compact(slices.Sorted(slices.Values(offsets[s.Partition.Path])))
		all[s.Partition.Path] = &Renumbering{old: old, below: make([]int64, len(old)+1)}
	}
	options.Format = dataOffsets
	_, err := writeEach(ctx, func(i int) io.Writer { return counter{all[sources[i].Partition.Path]} }, sources, options)
	for _, r := range all {
		for i := 1; i < len(r.below); i++ {
			r.below[i] += r.below[i-1]
		}
	}
	return all, err
}

func (r *renderer) dataOffset(p *page, c *partition.Cursor) {
	if !c.Batch().Control() {
		p.text = binary.AppendVarint(p.text, c.Record().Offset)
	}
}

// counter takes the output of the format dataOffsets.
type counter struct{ *Renumbering }

func (c counter) Write(offsets []byte) (int, error) {
	for rest := offsets; len(rest) > 0; c.Records++ {
		offset, size := binary.Varint(rest)
		i, asked := slices.BinarySearch(c.old, offset)
		if asked {
			i++
		}
		c.below[i]++
		rest = rest[size:]
	}
	return len(offsets), nil
}
