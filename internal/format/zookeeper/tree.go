package zookeeper

import (
	"errors"
	"fmt"
	"iter"

	"github.com/kseg/kseg/internal/limits"
)

// Tree is Kafka's nodes as ZooKeeper would load them.
type Tree struct {
	// Zxid and Time are those of the last transaction.
	Zxid, Time int64
	// Fault, if set, is why the tree may lack changes.
	Fault *Fault
	// Passed is why the newest snapshot that was passed over could not be used, or nil. OldDamage is
	// the first damage in a log that only the history needs.
	Passed, OldDamage *Fault

	nodes map[string]*node
	// slabs hold the nodes in the order of their coming, which is several times quicker to go through
	// than the map. unused are the places of those that were removed.
	slabs  [][]node
	unused []*node
	// ephemeral has the paths that each session owns.
	ephemeral map[int64]map[string]bool
	bytes     budget
	history   history
}

// Fault is a place in ZooKeeper's files that cannot be used.
type Fault struct {
	Path     string
	Position *int64
	Err      error
}

// MayBeWriting reports whether a ZooKeeper that was appending to its log would explain the fault.
func (f *Fault) MayBeWriting() bool {
	return errors.Is(f.Err, errEntry) || errors.Is(f.Err, errChecksum)
}

type node struct {
	path, data  string
	time, owner int64
	chroot      int32 // the length of that part of the path
	kind        kind
}

// budget counts the memory that nodes take.
type budget int64

var errTreeTooLarge = fmt.Errorf("the nodes of Kafka take more than the limit of %d MiB", limits.ZooKeeperTreeBytes>>20)

// nodeBytes is about what a node takes in a map, beside its path and its data.
const nodeBytes = 96

func (b *budget) add(n int) error {
	if *b += budget(n); *b > limits.ZooKeeperTreeBytes {
		return errTreeTooLarge
	}
	return nil
}

// Nodes yields the path and the data of each of Kafka's nodes, in no order. The data is empty where
// kseg needs none, and has only the harmless part of a broker's settings.
func (t *Tree) Nodes() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for n := range t.each {
			if !yield(n.path, n.data) {
				return
			}
		}
	}
}

func (t *Tree) each(yield func(*node) bool) {
	for _, slab := range t.slabs {
		for i := range slab {
			if slab[i].kind != foreign && !yield(&slab[i]) {
				return
			}
		}
	}
}

func (t *Tree) reset() {
	t.slabs, t.unused, t.bytes = nil, nil, 0
	t.nodes, t.ephemeral = map[string]*node{}, map[int64]map[string]bool{}
}

// needed returns the part of a node's data that is kept.
func needed(kind kind, data []byte) string {
	switch kind {
	case groupMember, deletionMark, topicList, landmark, migration:
		return ""
	case brokerSettings:
		return withoutSecrets(data)
	default:
		return string(data)
	}
}

const slabNodes = 1024

// store keeps a node if it is one of Kafka's, but does not enter it in the map.
func (t *Tree) store(path, data []byte, time, owner int64) (n *node, err error) {
	kind, chroot := classify(path)
	if kind == foreign {
		return nil, nil //nolint:nilnil // passing a node over is no failure
	}
	if last := len(t.unused) - 1; last >= 0 {
		n, t.unused = t.unused[last], t.unused[:last]
	} else {
		if len(t.slabs) == 0 || len(t.slabs[len(t.slabs)-1]) == slabNodes {
			t.slabs = append(t.slabs, make([]node, 0, slabNodes))
		}
		slab := &t.slabs[len(t.slabs)-1]
		*slab = append(*slab, node{})
		n = &(*slab)[len(*slab)-1]
	}
	*n = node{string(path), needed(kind, data), time, owner, int32(chroot), kind} //nolint:gosec // a record is bounded
	return n, t.bytes.add(nodeBytes + len(n.path) + len(n.data))
}

// enterAll enters a snapshot's nodes in a map that need not grow meanwhile.
func (t *Tree) enterAll() {
	t.nodes = make(map[string]*node, len(t.slabs)*slabNodes)
	for n := range t.each {
		t.enter(n)
	}
}

func (t *Tree) enter(n *node) {
	if t.nodes[n.path] = n; n.owner != 0 {
		if t.ephemeral[n.owner] == nil {
			t.ephemeral[n.owner] = map[string]bool{}
		}
		t.ephemeral[n.owner][n.path] = true
	}
}

// create leaves a node alone that is there already, since a snapshot may hold later changes.
func (t *Tree) create(path, data []byte, time, owner int64) error {
	if t.nodes[string(path)] != nil {
		return nil
	}
	n, err := t.store(path, data, time, owner)
	if n != nil {
		t.enter(n)
	}
	return err
}

func (t *Tree) set(path, data []byte, time int64) error {
	n, exists := t.nodes[string(path)]
	if !exists {
		return nil
	}
	before := len(n.data)
	if n.data = needed(n.kind, data); n.kind != deletionMark && n.kind != topicList { // these tell when they were made
		n.time = time
	}
	return t.bytes.add(len(n.data) - before)
}

func (t *Tree) remove(path string) {
	n, exists := t.nodes[path]
	if !exists {
		return
	}
	delete(t.nodes, path)
	if delete(t.ephemeral[n.owner], path); len(t.ephemeral[n.owner]) == 0 {
		delete(t.ephemeral, n.owner)
	}
	t.bytes -= budget(nodeBytes + len(path) + len(n.data))
	*n, t.unused = node{}, append(t.unused, n)
}

// apply carries a transaction out. ZooKeeper also drops a node whose parent is missing, which needs
// no check here: the parent was deleted later, and so was the node before it.
func (t *Tree) apply(txn *transaction) (err error) {
	if txn.closes {
		for path := range t.ephemeral[txn.session] {
			t.remove(path)
		}
	}
	for _, op := range txn.operations {
		switch {
		case op.kind == typeDelete:
			t.remove(string(op.path))
		case op.kind == typeSet:
			err = t.set(op.path, op.data, txn.time)
		case op.ephemeral:
			err = t.create(op.path, op.data, txn.time, txn.session)
		default:
			err = t.create(op.path, op.data, txn.time, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
