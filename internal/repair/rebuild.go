package repair

import (
	"context"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// rebuild replaces the partition's files that were planned.
func (s *Session) rebuild(ctx context.Context, root *os.Root, p *partitionRepair, read segment.Options) error {
	indexer := p.newIndexer(read)
	var built *indexes
	for _, r := range p.rebuilds {
		name := r.name()
		content := statefile.EncodeEpochs(p.result.Epochs)
		if r.file != epochCheckpoint {
			if built == nil || built.base != r.segment {
				var err error
				if built, err = indexer.build(ctx, r.segment); err != nil {
					return err
				}
			}
			content = built.files[filepath.Ext(name)]
		}
		if err := s.replaceIndex(ctx, root, r.segment, name, content); err != nil {
			return err
		}
	}
	return nil
}

// attributesFor returns the owner and mode of the file that is replaced, or else of the segment's
// .log. A broker opens an index for writing.
func attributesFor(root *os.Root, name string, base int64) (outfile.Options, error) {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		if info, err = root.Lstat(fileName(base, ".log")); err != nil {
			return outfile.Options{}, err
		}
	}
	options := outfile.Like(info)
	options.Mode |= 0o600
	return options, nil
}

// indexes is what a broker's recovery makes of a segment's sound batches.
type indexes struct {
	base int64
	// files has the content of each index, by suffix.
	files map[string][]byte
	// openAtDamage are the transactions whose marker may have been in a damaged stretch.
	openAtDamage []facts.Transaction
}

// indexer builds the indexes of a partition's segments. Asked in their order, it reads none twice.
type indexer struct {
	*partitionRepair
	read segment.Options
	// tracker knows the transactions that are open at the start of the next-th segment.
	tracker *partition.Transactions
	next    int
	markers record.Reader
}

func (p *partitionRepair) newIndexer(read segment.Options) *indexer {
	return &indexer{partitionRepair: p, read: read, tracker: new(partition.Transactions)}
}

func (x *indexer) build(ctx context.Context, base int64) (*indexes, error) {
	i, _ := x.find(base)
	if err := x.advance(ctx, i); err != nil {
		return nil, err
	}
	built := &indexes{base: base}
	builder := index.NewBuilder(base, indexInterval(x.Replica))
	var aborts []byte
	err := x.replay(ctx, func() { built.openAtDamage = append(built.openAtDamage, x.tracker.Open()...) },
		func(b record.Batch, abort *index.TxnEntry) error {
			if abort != nil {
				aborts = abort.Append(aborts)
			}
			return builder.Add(b.LastOffset(), b.MaxTimestamp(), b.Size())
		})
	if err != nil {
		return nil, err
	}
	offsets, times, err := builder.Finish()
	built.files = map[string][]byte{".index": offsets, ".timeindex": times, ".txnindex": aborts}
	return built, err
}

// advance learns the transactions that are open at the i-th segment as a broker does: from the
// newest producer snapshot before it, and the batches since.
func (x *indexer) advance(ctx context.Context, i int) error {
	// Where a snapshot cannot be read, the log has all that it says.
	if snapshot, _, _ := partition.NewestSnapshot(x.Partition, partition.Bases(x.Segments[min(x.next, i+1):i+1])); snapshot != nil {
		x.tracker = partition.NewTransactions(snapshot.Open())
		x.next, _ = x.find(snapshot.Offset)
	}
	for x.next < i {
		if err := x.replay(ctx, func() {}, func(record.Batch, *index.TxnEntry) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// replay passes over the next segment. It gives each sound batch to visit, with the transaction
// that it aborts, if any.
func (x *indexer) replay(ctx context.Context, atDamage func(), visit func(record.Batch, *index.TxnEntry) error) error {
	base := x.Segments[x.next].BaseOffset
	x.next++
	damage := x.damage[base]
	return partition.ViewSegment(ctx, x.Partition, base, x.read, func(c *segment.Cursor) error {
		for position := int64(0); ; position += int64(c.Batch().Size()) {
			for ; len(damage) > 0 && damage[0].position == position; damage = damage[1:] {
				if err := x.pass(damage[0], atDamage, visit); err != nil {
					return c.Locate(err)
				}
				position += damage[0].bytes
				c.SeekPosition(position)
			}
			if !c.Next() {
				return nil
			}
			if err := x.follow(c.Batch(), visit); err != nil {
				return c.Locate(err)
			}
		}
	})
}

func (x *indexer) pass(damage stretch, atDamage func(), visit func(record.Batch, *index.TxnEntry) error) error {
	for _, b := range damage.mended {
		if err := x.follow(b, visit); err != nil {
			return err
		}
	}
	if damage.dropped > 0 {
		atDamage()
	}
	return nil
}

func (x *indexer) follow(b record.Batch, visit func(record.Batch, *index.TxnEntry) error) error {
	switch entry, aborted, err := x.tracker.Follow(b, &x.markers); {
	case err != nil:
		return err
	case aborted:
		return visit(b, new(entry))
	}
	return visit(b, nil)
}

func (p *partitionRepair) find(base int64) (i int, found bool) {
	return partition.Find(p.Segments, base)
}
