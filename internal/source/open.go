package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/scanfile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/internal/vfs/archive"
	"github.com/kseg/kseg/segment"
)

// Options say what will be asked of an archive, so that one pass over it can prepare the answers.
type Options struct {
	// Files are further files that will be read. They may lie within an archive.
	Files []string
	// Select, if set, chooses the partitions.
	Select func(topic string, partition int32) bool
	// Deep checks every batch, and AllOffsets keeps the whole of __consumer_offsets.
	Deep, AllOffsets bool
	Segment          segment.Options
	// Text lets a stream be what no other kind begins like, for a caller that reads Kafka's own output.
	Text bool
}

// mounted is an archive that stands for a directory.
type mounted struct {
	*archive.Tree
	// lacksRecords is set for a stream that was too large to hold.
	lacksRecords bool
}

// Open returns a source that is fsys, except that each archive or tar stream among the paths, or
// above one, is a directory. It leaves alone what an earlier call has opened.
func Open(ctx context.Context, fsys fs.FS, paths []string, options Options) (fs.FS, error) {
	m := &vfs.Mounts{Base: fsys, Trees: map[string]fs.FS{}, Streams: map[string]*bufio.Reader{}}
	if earlier, ok := fsys.(*vfs.Mounts); ok {
		m.Base = earlier.Base
		maps.Copy(m.Trees, earlier.Trees)
		maps.Copy(m.Streams, earlier.Streams)
	}
	options.Files = slices.Concat(paths, options.Files)
	for i, given := range options.Files {
		path, kind := containerOf(m, given)
		if kind != Archive && kind != Stream || i >= len(paths) && path == filepath.Clean(given) {
			continue
		}
		if err := mount(ctx, m, path, kind, options); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(m.Trees)+len(m.Streams) == 0 {
		return fsys, nil
	}
	return m, nil
}

// containerOf returns the path itself, or else the nearest one above it that exists.
func containerOf(fsys fs.FS, path string) (string, Kind) {
	for path = filepath.Clean(path); ; path = filepath.Dir(path) {
		if kind, err := Of(fsys, path); err == nil || filepath.Dir(path) == path {
			if _, nested := vfs.Tree(fsys, path).(*mounted); nested && kind == Archive {
				kind = Foreign
			}
			return path, kind
		}
	}
}

func mount(ctx context.Context, m *vfs.Mounts, path string, kind Kind, options Options) (err error) {
	var tree *archive.Tree
	keeper := newKeeper(ctx, path, options)
	if kind == Stream {
		tree, err = readStream(ctx, m, path, keeper)
	} else {
		tree, err = openFile(ctx, m, path, keeper)
	}
	if tree != nil {
		m.Trees[path] = &mounted{tree, kind == Stream && keeper.sparing}
	}
	return err
}

// openFile leaves the file open for as long as the tree is in use. The garbage collector closes it.
func openFile(ctx context.Context, fsys fs.FS, path string, keeper *keeper) (*archive.Tree, error) {
	file, err := vfs.Open(fsys, path)
	if err != nil {
		return nil, vfs.Cause(err)
	}
	keeper.expectFile(file.Size())
	tree, err := archive.Open(ctx, file, keeper)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return tree, nil
}

// readStream returns no tree for a scan file, which it leaves to be read.
func readStream(ctx context.Context, m *vfs.Mounts, path string, keeper *keeper) (*archive.Tree, error) {
	stream, err := vfs.OpenGiven(m, path)
	if err != nil {
		return nil, vfs.Cause(err)
	}
	in := bufio.NewReader(stream)
	head, _ := in.Peek(archive.HeadBytes) // a failure shows again in the reading
	if len(head) > 0 && (scanfile.Is(head) || keeper.Text && !archive.MayStart(head)) {
		m.Streams[path] = in
		return nil, nil //nolint:nilnil // as said
	}
	defer vfs.Close(stream)
	switch {
	case len(head) == 0:
		return nil, errors.New("the stream is empty, so the command before it has failed or the copy is cut off " +
			"(a tar stream or a scan file was expected)")
	case !archive.MayStart(head):
		return nil, fmt.Errorf("not a scan file, and not a tar stream: it starts with %.20q "+
			"(kubectl exec and ssh must run without -t)", head)
	}
	return archive.Read(ctx, in, keeper)
}

// IsArchive reports whether a path is an archive or lies in one.
func IsArchive(fsys fs.FS, path string) bool {
	_, opened := vfs.Tree(fsys, path).(*mounted)
	_, kind := containerOf(fsys, path)
	return opened || kind == Archive
}

// MayBePacked reports whether a path of the disk is a stream, or is an archive or lies in one.
func MayBePacked(path string) bool { return isStream(path) || IsArchive(nil, path) }
