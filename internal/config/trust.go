package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"

	"github.com/kseg/kseg/internal/text"
)

// This file holds the rule that silence proves nothing unless a source is known to be whole.

// class says what a source proves.
type class uint8

const (
	// partial is what someone wrote, and may not be all: its values are used and stay assumed.
	partial class = iota
	// whole is all that someone wrote for a broker or a topic. It counts unless another source disagrees.
	whole
	// observed is what Kafka itself recorded or printed. Its silence counts if it is Complete.
	observed
)

func (s section) class() class {
	switch {
	case s.described(), s.Form == formMetadata, s.Form == facts.FormBrokerLog:
		return observed
	case s.Complete:
		return whole
	}
	return partial
}

// value returns what a section gives a key under that very name, or "".
func (s section) value(key string) string {
	if i := slices.IndexFunc(s.Entries, func(e facts.ConfigEntry) bool { return e.Key == key && !e.Null }); i >= 0 {
		return s.Entries[i].Value
	}
	return ""
}

// staticValue returns the value that a key would have if this section were a broker's only one.
func (s section) staticValue(k *keys.Key, v retention.Version) (value string, set bool) {
	for _, synonym := range k.Synonyms {
		if raw := s.value(synonym.Name); raw != "" {
			return brokerSetting(k, entry{ConfigEntry: facts.ConfigEntry{Key: synonym.Name, Value: raw}}, SourceStatic).Value, true
		}
	}
	return k.Default(v), false
}

// provesStatic reports whether a layer of static settings proves a key's value: Kafka printed it,
// or a whole source gives it and no other source gives another.
func (l *layer) provesStatic(k *keys.Key, v retention.Version, value string) bool {
	proven, disputed := false, false
	for _, s := range l.sections {
		own, set := s.staticValue(k, v)
		switch class := s.class(); {
		case class == observed && (s.Complete || s.value(k.Synonyms[0].Name) != ""):
			return true
		case class == whole:
			proven, disputed = true, disputed || own != value && (set || value != "")
		case set:
			disputed = disputed || own != value
		}
	}
	return proven && !disputed
}

// putWritten lays a topic's overrides, as someone wrote them, over those known so far. Their silence
// removes nothing, and a value stays assumed unless all else that is known agrees with it.
func (l *layer) putWritten(s section) {
	for _, e := range s.Entries {
		next := entry{ConfigEntry: e, path: s.path, form: s.Form}
		if old, had := l.entries[e.Key]; had {
			next.assumed = !sameValue(old, next) || old.assumed && old.disputed || old.assumed && !s.Complete
			next.disputed = !sameValue(old, next) || old.disputed
		} else {
			next.assumed, next.disputed = l.complete || !s.Complete, l.complete
		}
		l.put(next, true)
	}
	if !s.Complete {
		return
	}
	for _, old := range l.absentFrom(s) {
		l.conflicts = append(l.conflicts, conflict{old, absence(old.Key, s.path)})
		old.assumed = old.form != formMetadata
		l.entries[old.Key] = old
	}
}

// withOverrides returns a broker's static sections, of which a container's is no longer whole if
// another file adds to that container. Of several brokers, one with a whole file of its own does not
// take the common one.
func withOverrides(sections []section, oneOfSeveral bool) []section {
	hasOwn := slices.ContainsFunc(sections, func(s section) bool { return s.Broker != nil && s.class() == whole })
	additions := map[string]string{}
	for _, s := range sections {
		if s.Container != "" && !s.Complete {
			additions[s.Container] = s.path
		}
	}
	var kept []section
	for _, s := range sections {
		if s.class() == whole && s.Broker == nil && hasOwn && oneOfSeveral {
			continue
		}
		if path := additions[s.Container]; s.Complete && path != "" && path != s.path {
			s.ConfigSection = new(*s.ConfigSection)
			s.Complete, s.Unread = false, path+" adds to the container "+s.Container
		}
		kept = append(kept, s)
	}
	return kept
}

var composeFile = text.Pattern(`^(?:docker-)?compose\.ya?ml$`)

// NoteComposeOverrides makes a compose file partial if an override file lies beside it, which
// Compose applies unasked.
func NoteComposeOverrides(configs []facts.Config, exists func(path string) bool) {
	for _, c := range configs {
		if !composeFile().MatchString(filepath.Base(c.Path)) {
			continue
		}
		var beside []string
		for _, name := range []string{"compose.override.yml", "compose.override.yaml",
			"docker-compose.override.yml", "docker-compose.override.yaml"} {
			beside = append(beside, filepath.Join(filepath.Dir(c.Path), name))
		}
		found := slices.IndexFunc(beside, exists)
		for i := range c.Sections {
			if s := &c.Sections[i]; found >= 0 && s.Complete && s.Container != "" {
				s.Complete, s.Unread = false, "Compose also applies "+beside[found]
			}
		}
	}
}

// Unsettled returns a finding for each file that leaves the retention of b's topics assumed.
func (r *Resolver) Unsettled(b *facts.Broker) (found []facts.Finding) {
	layers := r.brokerLayers(b)
	open := func(name string) bool {
		k := keys.Topic(name)
		_, certain, _ := layers.logged(k)
		value := layers.rankStatic(k, retention.Version{})[0].Value
		return !certain && !layers.static.provesStatic(k, retention.Version{}, value)
	}
	if !slices.ContainsFunc(mainKeys, open) {
		return nil
	}
	for _, s := range layers.static.sections {
		if s.class() != observed {
			why := cmp.Or(s.Unread, "the files that were given disagree")
			found = append(found, finding.New(finding.ConfigPartial, s.path,
				fmt.Sprintf("this may not be all of the broker's settings, so kseg still treats them as "+
					"assumed. The reason: %s", why)))
		}
	}
	return slices.CompactFunc(found, func(a, b facts.Finding) bool { return a.Path == b.Path })
}

// partialTopics returns a finding for each file whose topics may have further overrides.
func (r *Resolver) partialTopics() (found []facts.Finding) {
	for _, s := range r.allTopicSections {
		if s.Unread != "" {
			f := finding.New(finding.ConfigPartial, s.path, "a KafkaTopic in it may not show all of its "+
				"topic's overrides, since "+s.Unread)
			found = append(found, f)
		}
	}
	return found
}

// Confirmed reports whether what decides the topic's retention is known from more than this disk,
// whose metadata may be stale: from describe output, or by --set of cleanup.policy, retention.ms
// and retention.bytes.
func (s *Settings) Confirmed() bool {
	return !slices.ContainsFunc(mainKeys, func(key string) bool {
		got := s.Get(key)
		dynamic := got.Source == SourceDynamicBroker || got.Source == SourceClusterDefault
		switch {
		case got.Source == SourceSet, s.Described(key):
			return false
		case !s.own.described:
			return true
		}
		// kafka-topics lists every dynamic value, and a limit that is off deletes nothing.
		return got.Value != "-1" && (!s.own.isListed || dynamic) && s.version.AtLeast(1, 1) &&
			(!s.broker.dynamic.described() || !s.broker.cluster.described())
	})
}

// Described reports whether a running cluster showed the value that a key has for the topic, apart from --set.
func (s *Settings) Described(key string) bool {
	_, overridden := s.own.overrides.entries[key]
	_, listed := s.own.listed.entries[key]
	if answer, ok := s.answer(keys.Topic(key)); ok && !overridden && s.own.described {
		return !s.broker.differsFrom(answer, s.broker.rank(keys.Topic(key), s.version).values[0]) || answer.Value == s.Get(key).Value
	}
	return s.own.described &&
		(overridden || listed || s.broker.dynamic.described() && s.broker.cluster.described() && s.broker.static.described())
}

// Stated reports whether --set gives cleanup.policy, retention.ms and retention.bytes.
func (s *Settings) Stated() bool {
	return !slices.ContainsFunc(mainKeys, func(key string) bool { return s.Get(key).Source != SourceSet })
}

// described reports whether a running cluster showed all of a layer.
func (l *layer) described() bool {
	return slices.ContainsFunc(l.sections, func(s section) bool { return s.described() && s.Complete })
}
