package model

import (
	"reflect"
	"sync"

	"github.com/kseg/kseg/segment/facts"
)

// shared has the models that are being shared, by snapshot. The public options have no place for one.
var shared sync.Map

// Share makes [New] return m for the same snapshot and options, until done is called. A caller that
// asks package inspect several questions so pays for one model.
func (m *Model) Share() (done func()) {
	shared.Store(m.Snapshot, m)
	return func() { shared.CompareAndDelete(m.Snapshot, m) }
}

func sharedFor(snap *facts.Snapshot, options Options) *Model {
	found, _ := shared.Load(snap)
	if m, ok := found.(*Model); ok && reflect.DeepEqual(m.Options, options) {
		return m
	}
	return nil
}
