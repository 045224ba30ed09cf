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
}

func metadataSection(m *facts.Metadata, settings map[string]string) section {
	s := &facts.ConfigSection{Form: formMetadata, Complete: !m.Incomplete}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if keys.Find(key) != nil {
			s.Entries = append(s.Entries, facts.ConfigEntry{Key: key, Value: settings[key]})
		}
	}
	return section{s, m.Path}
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
}

// layer is all that is known of one level of settings.
type layer struct {
	entries map[string]entry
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

// merge lays sections over each other, by weight and then in order. Files of static settings add
// up, as variables do on top of a server.properties; any other complete section stands alone.
func merge(sections []section) layer {
	var l layer
	for _, s := range slices.SortedStableFunc(slices.Values(sections), func(a, b section) int {
		return cmp.Compare(a.weight(), b.weight())
	}) {
		if s.Complete && (s.Layer != facts.LayerStatic || s.described()) {
			l.dropAbsentFrom(s)
		}
		for _, e := range s.Entries {
			l.put(entry{e, s.path, s.Form}, s.Layer != facts.LayerStatic)
		}
		l.complete, l.named, l.path = l.complete || s.Complete, l.named || s.Broker != nil, s.path
	}
	return l
}

// put sets an entry. If news is set, a key that a complete layer lacked is a conflict too.
func (l *layer) put(e entry, news bool) {
	old, had := l.entries[e.Key]
	if !had {
		old = entry{ConfigEntry: facts.ConfigEntry{Key: e.Key, Null: true}, path: l.path}
	}
	if (had || news && l.complete) && !sameValue(old, e) {
		l.conflicts = append(l.conflicts, conflict{e, old})
	}
	if l.entries == nil {
		l.entries = map[string]entry{}
	}
	l.entries[e.Key] = e
}

// dropAbsentFrom removes the keys that s does not have.
func (l *layer) dropAbsentFrom(s section) {
	for _, key := range slices.Sorted(maps.Keys(l.entries)) {
		if !slices.ContainsFunc(s.Entries, func(e facts.ConfigEntry) bool { return e.Key == key }) {
			absent := entry{ConfigEntry: facts.ConfigEntry{Key: key, Null: true}, path: s.path}
			l.conflicts = append(l.conflicts, conflict{absent, l.entries[key]})
			delete(l.entries, key)
		}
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
