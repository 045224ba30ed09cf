package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"
)

// formMetadata marks a section that was made from the metadata log.
const formMetadata facts.ConfigForm = "metadata-log"

// section is a section of a file, with the file's path.
type section struct {
	*facts.ConfigSection
	path string
	// doubted is set for ZooKeeper's data if that may be out of date, so that even its values stay assumed.
	doubted bool
}

func metadataSection(m *facts.Metadata, settings map[string]string) section {
	s := &facts.ConfigSection{Form: formMetadata, Complete: !m.Incomplete}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if keys.Find(key) != nil {
			s.Entries = append(s.Entries, facts.ConfigEntry{Key: key, Value: settings[key]})
		}
	}
	return section{s, m.Path, m.Incomplete && m.Chroot != nil}
}

// described reports whether the section is a running cluster's own answer.
func (s section) described() bool {
	return s.Form == facts.FormKafkaConfigs || s.Form == facts.FormKafkaTopics
}

// weight ranks evidence. A cluster's answer outranks what someone wrote for it, and both
// outrank the metadata log, which on a stopped broker is stale. Then, a section for one broker
// outranks one for any.
func (s section) weight() int {
	w := 2
	if s.Form == formMetadata {
		w = 0
	} else if s.described() {
		w = 4
	}
	if s.Broker != nil {
		w++
	}
	return w
}

// entry is a setting with the file that gave it.
type entry struct {
	facts.ConfigEntry
	path string
	form facts.ConfigForm
	// assumed is set for an override that someone wrote and nothing proves; disputed, if a source differs.
	assumed, disputed bool
}

// layer is all that is known of one level of settings.
type layer struct {
	sections []section
	entries  map[string]entry
	// complete is set if a key that is absent from entries is not set at this level.
	complete bool
	// named is set if a section for this very broker is among the sources.
	named bool
	// path is the last file that spoke of the layer.
	path      string
	conflicts []conflict
}

// conflict is a key on which two sources disagree. A Null entry stands for an absent one.
type conflict struct{ used, other entry }

// merge lays sections over each other, by weight and then in order. What Kafka printed in full stands
// alone. What someone wrote adds up, as variables do on top of a server.properties.
func merge(sections []section) layer {
	l := layer{sections: slices.SortedStableFunc(slices.Values(sections), func(a, b section) int {
		return cmp.Compare(a.weight(), b.weight())
	})}
	for _, s := range l.sections {
		if s.class() != observed && s.Topic != "" {
			l.putWritten(s)
		} else {
			if s.Complete && s.class() == observed {
				l.dropAbsentFrom(s)
			}
			for _, e := range s.Entries {
				l.put(entry{ConfigEntry: e, path: s.path, form: s.Form, assumed: s.doubted}, s.Layer != facts.LayerStatic)
			}
		}
		l.complete, l.named, l.path = l.complete || s.Complete, l.named || s.Broker != nil, s.path
	}
	return l
}

// absence is the entry for a key that a file does not have.
func absence(key, path string) entry {
	return entry{ConfigEntry: facts.ConfigEntry{Key: key, Null: true}, path: path}
}

// put sets an entry. If news is set, a key that a complete layer lacked is a conflict too.
func (l *layer) put(e entry, news bool) {
	old, had := l.entries[e.Key]
	if !had {
		old = absence(e.Key, l.path)
	}
	if (had || news && l.complete) && !sameValue(old, e) {
		l.conflicts = append(l.conflicts, conflict{e, old})
	}
	if l.entries == nil {
		l.entries = map[string]entry{}
	}
	l.entries[e.Key] = e
}

// absentFrom returns, in order, the entries whose keys s does not have.
func (l *layer) absentFrom(s section) (absent []entry) {
	for _, key := range slices.Sorted(maps.Keys(l.entries)) {
		if !slices.ContainsFunc(s.Entries, func(e facts.ConfigEntry) bool { return e.Key == key }) {
			absent = append(absent, l.entries[key])
		}
	}
	return absent
}

// dropAbsentFrom removes the keys that s does not have.
func (l *layer) dropAbsentFrom(s section) {
	for _, old := range l.absentFrom(s) {
		l.conflicts = append(l.conflicts, conflict{absence(old.Key, s.path), old})
		delete(l.entries, old.Key)
	}
}

func sameValue(a, b entry) bool {
	k := keys.Find(a.Key)
	if a.Null || b.Null || k == nil {
		return a.Null == b.Null
	}
	x, errX := k.Stored(a.Value)
	y, errY := k.Stored(b.Value)
	return a.Value == b.Value || errX == nil && errY == nil && x == y
}

// String says what the entry's file holds, for a message.
func (e entry) String() string {
	place := e.path
	if e.Line > 0 {
		place = fmt.Sprintf("%s (line %d)", place, e.Line)
	}
	if e.Null {
		return "not set in " + place
	}
	return e.Value + " in " + place
}
