package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"hash/adler32"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/kseg/kseg/internal/limits"
)

// statBytes is what follows a node's data in a snapshot: the key of its ACL, and its stat.
const statBytes = 68

// stat is what kseg needs of a node's stat.
type stat struct {
	// zxid and time are those of the last change of its data, and childZxid that of its list of children.
	zxid, time, childZxid int64
	// owner is the session of an ephemeral node.
	owner int64
}

var errSnapshotTooLarge = fmt.Errorf("the snapshot is larger than the limit of %d GiB",
	limits.ZooKeeperSnapshotBytes>>30)

// readSnapshot calls visit for each node, with slices that are valid during the call. Only a nil
// result vouches for them, since the checksum comes last.
func readSnapshot(ctx context.Context, f File, visit func(path, data []byte, at stat) error) *Fault {
	if f.Bytes > limits.ZooKeeperSnapshotBytes {
		return &Fault{Path: f.Path, Err: errSnapshotTooLarge}
	}
	opened, err := f.Open()
	if err != nil {
		return &Fault{Path: f.Path, Err: err}
	}
	defer func() { _ = opened.Close() }() // it was only read
	source, err := inflate(ctx, f.Codec, opened)
	if err != nil {
		return &Fault{Path: f.Path, Err: err}
	}
	s := stream{ctx: ctx, source: io.LimitReader(source, limits.ZooKeeperSnapshotBytes), sum: adler32.New()}
	s.header(f.Magic())
	s.skipSessionsAndACLs()
	s.readNodes(visit)
	s.checkSeal()
	switch {
	case s.err == nil:
		return nil
	case s.position() > limits.ZooKeeperSnapshotBytes-limits.ZooKeeperRecordBytes:
		return &Fault{Path: f.Path, Err: errSnapshotTooLarge}
	case f.Codec != "" || errors.Is(s.err, errChecksum): // no position in the file can be blamed
		return &Fault{Path: f.Path, Err: s.err}
	}
	return &Fault{Path: f.Path, Position: new(s.position()), Err: s.err}
}

func inflate(ctx context.Context, codec string, r io.Reader) (io.Reader, error) {
	switch codec {
	case "gz":
		inflated, err := gzip.NewReader(r)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutOff
		}
		return inflated, err
	case "snappy":
		return &snappyReader{packed: stream{ctx: ctx, source: r}}, nil
	}
	return r, nil
}

func (s *stream) skipSessionsAndACLs() {
	const sessionBytes = 12
	for n := s.int32(); n > 0 && s.err == nil; n-- {
		s.take(sessionBytes)
	}
	for n := s.int32(); n > 0 && s.err == nil; n-- {
		s.int64()
		for acls := s.int32(); acls > 0 && s.err == nil; acls-- {
			s.int32()
			s.buffer()
			s.buffer()
		}
	}
}

func (s *stream) readNodes(visit func(path, data []byte, at stat) error) {
	var path []byte
	for s.err == nil {
		if path = append(path[:0], s.buffer()...); string(path) == "/" {
			return
		}
		n := s.length()
		node := s.take(n + statBytes)
		if s.err != nil {
			return
		}
		at := stat{zxid: int64At(node, n+16), time: int64At(node, n+32), owner: int64At(node, n+52),
			childZxid: int64At(node, n+60)}
		if err := visit(path, node[:n], at); err != nil {
			s.fail(err)
		}
	}
}

// checkSeal checks the sum after the nodes. What ZooKeeper 3.6 and later append to it, a digest
// and the last zxid with a sum each, does not bear on the tree.
func (s *stream) checkSeal() {
	if sum := s.checksum(); s.int64() != int64(sum) || string(s.buffer()) != "/" {
		s.fail(errChecksum)
	}
}
