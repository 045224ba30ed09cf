package source

import (
	"cmp"
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/format/zookeeper"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs/archive"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// fileStateBytes is [limits.StreamStateBytes] for a file, which can be decompressed again.
	fileStateBytes = 32 << 20
	// smallFile is the size up to which a file's state is kept even beyond that.
	smallFile = 64 << 10
	// indexBytes is what a preallocated index may have. It is mostly zeros, which take no room.
	indexBytes = 16 << 20
	// offsetsBytes is what is kept of __consumer_offsets: what is read, and room to seek in.
	offsetsBytes = limits.OffsetsLogBytes * 3 / 2
	// snapshotsKept is how many of a partition's newest producer snapshots are kept.
	snapshotsKept = 2
)

// keeper chooses what one pass over an archive holds in memory. At first that is all of Kafka's
// files. Once they are too many it is only what a verdict needs, and a digest of each segment.
type keeper struct {
	Options
	ctx  context.Context
	root string
	// sparing is set once not everything is held.
	sparing    bool
	held       int64
	stateLimit int64
	// whole are the files that are held in full until then.
	whole []heldFile
	// snapshots and offsets are the producer snapshots and the offsets logs, by directory and offset.
	snapshots, offsets map[string][]heldFile
}

// heldFile is a file with the part of it that a verdict needs.
type heldFile struct {
	*archive.Entry
	statefile.FileName
	dir      string
	from, to int64
	// selected is set for the files of the partitions that were asked for.
	selected, offsetsLog bool
}

func newKeeper(ctx context.Context, root string, options Options) *keeper {
	return &keeper{
		Options: options, ctx: ctx, root: root, stateLimit: limits.StreamStateBytes,
		snapshots: map[string][]heldFile{}, offsets: map[string][]heldFile{},
	}
}

func (k *keeper) expectFile(size int64) {
	k.stateLimit, k.sparing = fileStateBytes, size > limits.StreamBytes
}

// classify says what a verdict needs of a file.
func (k *keeper) classify(name string, e *archive.Entry) heldFile {
	f := heldFile{Entry: e, FileName: statefile.ParseFileName(e.Name()), dir: path.Dir(name)}
	dir, named := statefile.ParseDirName(path.Base(f.dir))
	if tiered, _, ok := statefile.ParseTieredName(e.Name()); ok {
		f.FileName = tiered
		dir, named = statefile.ParseTieredDirName(path.Base(f.dir))
	}
	p := facts.Partition{Topic: dir.Topic, State: dir.State}
	f.selected = f.Kind != statefile.Foreign && !isTextLog(f.FileName, e.Name()) &&
		(k.Select == nil || !named || k.Select(dir.Topic, dir.Number))
	switch offsets := p.Topic == facts.OffsetsTopic; {
	case k.isGiven(name), isState(name):
		f.to = e.Size()
	case p.IsEvidence() && offsets && !k.AllOffsets && f.Kind == statefile.Log:
		f.from, f.to, f.offsetsLog = max(0, e.Size()-offsetsBytes), e.Size(), true
	case p.IsEvidence() && p.Topic != facts.TransactionsTopic && f.Kind != statefile.Foreign:
		f.to = e.Size()
	case !f.selected && !p.IsEvidence():
	case f.Kind == statefile.TimeIndex:
		f.from, f.to = max(0, e.Size()-2*index.TimeEntrySize), e.Size()
	case f.Kind == statefile.Bookkeeping, f.Kind == statefile.ProducerSnapshot, f.Kind == statefile.TxnIndex && k.Deep:
		f.to = e.Size()
	case f.Kind == statefile.TxnIndex:
		f.to = min(e.Size(), smallFile)
	}
	return f
}

func isTextLog(f statefile.FileName, name string) bool {
	return f.Kind == statefile.Log && !strings.HasPrefix(name, "0")
}

func (k *keeper) isGiven(name string) bool {
	full := filepath.Join(k.root, name)
	return slices.ContainsFunc(k.Files, func(given string) bool { return filepath.Clean(given) == full })
}

// isState reports whether a file belongs to a log directory itself, or to ZooKeeper.
func isState(name string) bool {
	base := path.Base(name)
	_, ofZooKeeper := zookeeper.ParseName(base)
	return MarksLogDir(base) || base == statefile.BootstrapFile || ofZooKeeper
}

// Visit implements [archive.Visitor].
func (k *keeper) Visit(name string, e *archive.Entry, content io.ReaderAt) {
	f := k.classify(name, e)
	if k.Segment.OnRead != nil {
		_ = k.Segment.OnRead(k.ctx, int(min(e.Stored(), 1<<30))) // it fails only with ctx, which ends the pass
	}
	room := limits.StreamBytes - k.held
	isIndex := f.Kind == statefile.Index || f.Kind == statefile.TimeIndex
	if isIndex {
		room = max(room, indexBytes)
	}
	if f.selected && e.Stored() > room {
		k.startSparing()
	}
	switch need := min(f.to-f.from, e.Stored()); {
	case f.selected && !k.sparing:
		e.Keep(0, e.Size())
	case k.held+need > limits.StreamStateBytes:
		k.startSparing()
	case k.held+need <= k.stateLimit || need <= smallFile || f.offsetsLog || isIndex:
		e.Keep(f.from, f.to)
	}
	if f.Kind == statefile.Log && f.Canonical && e.Size() > 0 {
		e.Digest = digest(k.ctx, name, e, content, k.Options)
	}
}

// Passed implements [archive.Visitor].
func (k *keeper) Passed(name string, e *archive.Entry) {
	f := k.classify(name, e)
	k.held += e.HeldBytes()
	if k.sparing {
		k.trim(f)
		return
	}
	if f.selected || f.offsetsLog {
		k.whole = append(k.whole, f)
	}
	if k.held > limits.StreamBytes && f.selected {
		k.startSparing()
	}
}

func (k *keeper) startSparing() {
	for _, f := range k.whole {
		k.trim(f)
	}
	k.sparing, k.whole = true, nil
}

// trim lets go of what a verdict does not need of a file, and of the older ones that it supersedes.
func (k *keeper) trim(f heldFile) {
	k.narrow(f, f.from, f.to)
	switch {
	case f.offsetsLog:
		k.offsets[f.dir] = inserted(k.offsets[f.dir], f)
		k.trimOffsets()
	case f.Kind == statefile.ProducerSnapshot && f.Suffix != statefile.NoSuffix:
		k.narrow(f, 0, 0)
	case f.Kind == statefile.ProducerSnapshot:
		all := inserted(k.snapshots[f.dir], f)
		if len(all) > snapshotsKept {
			k.narrow(all[0], 0, 0)
			all = all[1:]
		}
		k.snapshots[f.dir] = all
	}
}

func inserted(files []heldFile, f heldFile) []heldFile {
	i, _ := slices.BinarySearchFunc(files, f, func(a, b heldFile) int { return cmp.Compare(a.Offset, b.Offset) })
	return slices.Insert(files, i, f)
}

func (k *keeper) narrow(f heldFile, from, to int64) {
	k.held -= f.HeldBytes()
	f.Forget(from, to)
	k.held += f.HeldBytes()
}

// trimOffsets drops the oldest bytes of the largest offsets logs, as their reader passes over them.
func (k *keeper) trimOffsets() {
	sizes, total := map[string]int64{}, int64(0)
	for dir, files := range k.offsets {
		for _, f := range files {
			sizes[dir], total = sizes[dir]+f.to-f.from, total+f.to-f.from
		}
	}
	for total > offsetsBytes {
		var largest string
		for dir, size := range sizes {
			if size > sizes[largest] || size == sizes[largest] && dir < largest {
				largest = dir
			}
		}
		oldest := &k.offsets[largest][0]
		step := min(oldest.to-oldest.from, max(smallFile/4, sizes[largest]/16))
		oldest.from, sizes[largest], total = oldest.from+step, sizes[largest]-step, total-step
		if k.narrow(*oldest, oldest.from, oldest.to); oldest.from == oldest.to {
			k.offsets[largest] = k.offsets[largest][1:]
		}
	}
}
