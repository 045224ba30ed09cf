package zookeeper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/adler32"

	"github.com/kseg/kseg/internal/format/wire"
)

// The types of transaction.
const (
	typeCloseSession    = -11
	typeCreateSession   = -10
	typeError           = -1
	typeCreate          = 1
	typeDelete          = 2
	typeSet             = 5
	typeSetACL          = 7
	typeCheck           = 13
	typeMulti           = 14
	typeCreate2         = 15
	typeReconfig        = 16
	typeCreateContainer = 19
	typeDeleteContainer = 20
	typeCreateTTL       = 21
)

// transaction is one entry of a log. Its slices are valid until the next is read.
type transaction struct {
	session, zxid, time int64
	// closes is set if it ends the session, whose ephemeral nodes then go. The list of them that
	// ZooKeeper 3.6 adds says nothing more.
	closes     bool
	operations []operation
}

// operation is a change to one node.
type operation struct {
	kind       int32 // typeCreate, typeSet or typeDelete
	path, data []byte
	ephemeral  bool
}

const endOfEntry = 'B'

var (
	errEntry  = errors.New("an entry is damaged, and later ones follow it")
	errLogCut = errors.New("the newest transaction log is cut off in the middle of an entry")
)

// readLog calls visit for each transaction. Like ZooKeeper, it takes an entry that was not written
// to its end for the end of the file. If the log is the newest, nothing else would show a loss, so
// it also makes sure that padding follows, and nothing else. ZooKeeper pads a log before it writes
// there, so a file that ends within an entry was cut by a copy, and may have had any number more.
func readLog(ctx context.Context, f File, newest bool, visit func(*transaction) error) *Fault {
	opened, err := f.Open()
	if err != nil {
		return &Fault{Path: f.Path, Err: err}
	}
	defer func() { _ = opened.Close() }() // it was only read
	s := stream{ctx: ctx, source: opened}
	s.header(f.Magic())
	var txn transaction
	var start int64
	for s.err == nil {
		start = s.position()
		if body := s.entry(newest); s.err == nil {
			if err = txn.parse(body); err == nil {
				err = visit(&txn)
			}
			if err != nil {
				s.fail(err)
			}
		}
	}
	if errors.Is(s.err, errCutOff) {
		return nil
	}
	return &Fault{Path: f.Path, Position: &start, Err: s.err}
}

// entry returns the body of the next entry, or fails with errCutOff at the end of the log.
func (s *stream) entry(newest bool) []byte {
	sum, n := s.int64(), s.length()
	entry := s.take(n + 1)
	switch {
	case s.err != nil:
		if errors.Is(s.err, errCutOff) && endsEarlier(s.unread, sum) {
			s.err = errEntry
		} else if errors.Is(s.err, errCutOff) && newest && (sum != 0 || len(bytes.Trim(s.unread, "\x00")) > 0) {
			s.err = errLogCut
		}
	case n == 0 || entry[n] != endOfEntry:
		if newest && (endsEarlier(entry, sum) || !s.onlyZerosLeft()) {
			s.fail(errEntry)
		}
		s.fail(errCutOff)
	case int64(adler32.Checksum(entry[:n])) != sum:
		s.fail(errChecksum)
	default:
		return entry[:n]
	}
	return nil
}

// endsEarlier reports whether a whole entry with the given checksum starts data, so that its length
// is damaged and it was not just cut off.
func endsEarlier(data []byte, sum int64) bool {
	hash := adler32.New()
	for {
		end := bytes.IndexByte(data, endOfEntry)
		if end < 0 {
			return false
		}
		if _, _ = hash.Write(data[:end]); int64(hash.Sum32()) == sum {
			return true
		}
		_, _ = hash.Write(data[end : end+1]) // a hash takes everything
		data = data[end+1:]
	}
}

func (t *transaction) parse(body []byte) error {
	r := wire.NewReader(body)
	t.session = r.Int64()
	r.Int32() // the client's own count
	t.zxid, t.time = r.Int64(), r.Int64()
	kind := r.Int32()
	t.operations, t.closes = t.operations[:0], kind == typeCloseSession
	switch {
	case r.Err() != nil:
		return r.Err()
	case kind == typeMulti:
		return t.parseMulti(&r)
	}
	return t.parseOperation(kind, &r)
}

// parseMulti takes all of the operations, or none if one of them was refused.
func (t *transaction) parseMulti(r *wire.Reader) error {
	for n := r.NullableLen(); n > 0 && r.Err() == nil; n-- {
		kind, fields := r.Int32(), wire.NewReader(r.NullableBytes())
		if kind == typeError {
			t.operations = t.operations[:0]
			return nil
		}
		if err := t.parseOperation(kind, &fields); err != nil {
			return err
		}
	}
	return r.Err()
}

func (t *transaction) parseOperation(kind int32, r *wire.Reader) error {
	switch kind {
	case typeCreate, typeCreate2, typeCreateContainer, typeCreateTTL:
		create := operation{kind: typeCreate, path: r.Bytes(), data: r.NullableBytes()}
		for acls := r.NullableLen(); acls > 0 && r.Err() == nil; acls-- {
			r.Int32()
			r.NullableBytes()
			r.NullableBytes()
		}
		create.ephemeral = (kind == typeCreate || kind == typeCreate2) && r.Bool()
		t.operations = append(t.operations, create)
	case typeSet, typeReconfig:
		t.operations = append(t.operations, operation{kind: typeSet, path: r.Bytes(), data: r.NullableBytes()})
	case typeDelete, typeDeleteContainer:
		t.operations = append(t.operations, operation{kind: typeDelete, path: r.Bytes()})
	case typeError, typeCreateSession, typeCloseSession, typeSetACL, typeCheck:
	default:
		return fmt.Errorf("a transaction has the unknown type %d", kind)
	}
	return r.Err()
}
