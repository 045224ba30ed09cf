package replica

import "github.com/kseg/kseg/internal/limits"

// loneKeys follows the values that only one compacted copy has. The other's cleaner was right to
// drop one if a later record has its key, or if its transaction aborts. Any that is left has missed
// its tombstone or its marker: those were cleaned away before this copy fetched them.
type loneKeys struct {
	values map[uint64]loneValue
	// open are the keys of lone values in open transactions, by producer id.
	open       map[int64][]uint64
	waiting    int
	overflowed bool
}

type loneValue struct {
	offset, producer int64
	holder           *Copy
}

func newLoneKeys() *loneKeys {
	return &loneKeys{values: map[uint64]loneValue{}, open: map[int64][]uint64{}}
}

func (k *loneKeys) empty() bool { return len(k.values)+len(k.open) == 0 }

// add takes a record that only holder has.
func (k *loneKeys) add(e entry, holder *Copy) {
	if k.see(e); e.kind != kindValue || k.overflowed {
		return
	}
	k.values[e.key] = loneValue{e.offset, e.producer, holder}
	if e.producer >= 0 {
		k.open[e.producer] = append(k.open[e.producer], e.key)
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
		for _, key := range k.open[e.producer] {
			if e.kind == kindAbort && k.values[key].producer == e.producer {
				delete(k.values, key)
			}
		}
		k.waiting -= len(k.open[e.producer])
		delete(k.open, e.producer)
	case kindOther:
	}
}

func (k *loneKeys) first() (first loneValue, ok bool) {
	for _, v := range k.values {
		if !ok || v.offset < first.offset {
			first, ok = v, true
		}
	}
	return first, ok
}
