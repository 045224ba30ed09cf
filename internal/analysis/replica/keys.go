package replica

import "github.com/kseg/kseg/internal/limits"

// loneKeys follows the records that only one compacted copy has. The other's cleaner was right to
// drop a value if a later record has its key, or if its transaction aborts; and it drops nothing of
// a transaction that has not ended. Whatever is left has missed its tombstone or its marker: those
// were cleaned away before this copy fetched them.
type loneKeys struct {
	values map[uint64]loneRecord
	// open are the transactions with lone records, by producer id.
	open       map[int64]loneTransaction
	waiting    int
	overflowed bool
}

type loneRecord struct {
	offset, producer int64
	holder           *Copy
}

type loneTransaction struct {
	first loneRecord
	keys  []uint64
}

func newLoneKeys() *loneKeys {
	return &loneKeys{values: map[uint64]loneRecord{}, open: map[int64]loneTransaction{}}
}

func (k *loneKeys) empty() bool { return len(k.values)+len(k.open) == 0 }

// add takes a record that only holder has.
func (k *loneKeys) add(e entry, holder *Copy) {
	if k.see(e); e.kind != kindValue && e.kind != kindTombstone || k.overflowed {
		return
	}
	lone := loneRecord{e.offset, e.producer, holder}
	if e.kind == kindValue {
		k.values[e.key] = lone
	}
	if e.producer >= 0 {
		t, begun := k.open[e.producer]
		if !begun {
			t.first = lone
		}
		t.keys = append(t.keys, e.key)
		k.open[e.producer] = t
		k.waiting++
	}
	if max(len(k.values), k.waiting) > limits.ReplicaKeys {
		*k = loneKeys{overflowed: true}
	}
}

// see takes a record of either copy.
func (k *loneKeys) see(e entry) {
	switch e.kind {
	case kindValue, kindTombstone:
		delete(k.values, e.key)
	case kindAbort, kindCommit:
		keys := k.open[e.producer].keys
		for _, key := range keys {
			if e.kind == kindAbort && k.values[key].producer == e.producer {
				delete(k.values, key)
			}
		}
		k.waiting -= len(keys)
		delete(k.open, e.producer)
	case kindOther:
	}
}

// first returns the oldest record that nothing has explained.
func (k *loneKeys) first() (first loneRecord, ok bool) {
	consider := func(r loneRecord) {
		if !ok || r.offset < first.offset {
			first, ok = r, true
		}
	}
	for _, r := range k.values {
		consider(r)
	}
	for _, t := range k.open {
		consider(t.first)
	}
	return first, ok
}
