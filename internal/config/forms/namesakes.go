package forms

import (
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"
)

// One file may define several clusters, or a service and another that extends it. Only a node id
// tells their brokers apart, so the one that can be read in full need not be the one that wrote a disk.

// openBroker is a broker whose definition is not all in the text.
type openBroker struct {
	name string
	// id is nil if the text does not give it.
	id *int32
}

// noteIfOpen notes the broker if it may have further settings.
func (b *brokerFile) noteIfOpen(name string) {
	const most = 1000
	roles := find(b.section.Entries, keys.ProcessRoles)
	if len(b.unread) > 0 && (roles == nil || roles.Value != "controller") && len(b.open) < most {
		b.open = append(b.open, openBroker{clip(name), nodeID(b.section.Entries)})
	} else if len(b.unread) > 0 && len(b.open) == most {
		b.open[most-1].id = nil // stands for all that follow
	}
}

// doubtNamesakes makes partial each definition that no node id tells apart from an open one.
func (f *file) doubtNamesakes() {
	for i := range f.Sections {
		s := &f.Sections[i]
		if s.Layer != facts.LayerStatic || !s.Complete {
			continue
		}
		same := func(other openBroker) bool { return other.id == nil || s.Broker == nil || *other.id == *s.Broker }
		if found := slices.IndexFunc(f.open, same); found >= 0 {
			s.Complete = false
			s.Unread = "the file also defines " + f.open[found].name + ", which may be the same broker, and not all of its settings"
		}
	}
}
