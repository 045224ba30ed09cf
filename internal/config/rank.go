package config

import (
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// ranking is the values that the levels give one key, strongest first.
type ranking struct {
	values []Setting
	// unseenTopic and unseenBroker are set if a level above the first value was not seen.
	unseenTopic, unseenBroker bool
	// rival is a source that disputes the first value, and so leaves it assumed too.
	rival *rival
}

func (r *ranking) add(s Setting) { r.values = append(r.values, s) }

func (r *ranking) winner() Setting {
	s := r.values[0]
	s.Assumed, s.Outranked = r.unseenTopic || r.unseenBroker, r.values[1:]
	return s
}

// rank lists every value of a key.
func (s *Settings) rank(k *keys.Key) ranking {
	inherited := s.inherited(k)
	if s.topic == "" || !k.Topic {
		return inherited
	}

	var r ranking
	if value, ok := s.set.get(s.topic, k.Name); ok {
		r.add(topicSetting(k, entry{ConfigEntry: facts.ConfigEntry{Key: k.Name, Value: value}}, SourceSet))
	}
	own, ok := s.override(k, inherited)
	stated := len(r.values) > 0
	if !stated {
		_, listed := s.own.listed.entries[k.Name]
		_, answered := s.own.inherited.entries[k.Name]
		r.unseenTopic = !s.own.complete() && !listed && !answered && (!ok || own.Source == SourceInternal) ||
			s.own.overrides.entries[k.Name].assumed
		r.unseenBroker = inherited.unseenBroker && !ok && !listed
		if r.unseenBroker {
			r.rival = inherited.rival
		}
	}
	if ok {
		r.add(own)
	}
	r.values = append(r.values, inherited.values...)
	if !stated && !r.unseenTopic {
		if rival := s.topicRival(k, r.values[0].Value, inherited.values[0].Value); rival != nil {
			r.unseenTopic, r.rival = true, rival
		}
	}
	return r
}

// inherited lists the values that the broker gives a key.
func (s *Settings) inherited(k *keys.Key) ranking {
	r := s.broker.rank(k, s.version)
	s.applyInherited(k, &r)
	if !r.unseenBroker {
		r.rival = s.brokerRival(k, r.values)
		r.unseenBroker = r.rival != nil
	}
	s.dropHours(k, &r)
	return r
}

// override returns the topic's own value of a key, apart from --set.
func (s *Settings) override(k *keys.Key, inherited ranking) (Setting, bool) {
	if e, ok := s.own.overrides.entries[k.Name]; ok {
		return topicSetting(k, e, SourceTopic), true
	}
	if e, ok := s.own.listed.entries[k.Name]; ok {
		// It is inherited if the overrides are known to lack it and the broker accounts for it.
		listed := topicSetting(k, e, SourceListed)
		return listed, !s.own.overrides.complete || listed.Value != inherited.values[0].Value
	}
	b, ok := internalTopics[s.topic][k.Name]
	if !ok || s.own.complete() && !s.own.unheardOf {
		return Setting{}, false
	}
	if b.brokerKey != "" {
		from := s.Get(b.brokerKey)
		own := fixedSetting(from.Key, from.Value, SourceInternal)
		own.Problem = from.Problem
		return own, true
	}
	return fixedSetting(k.Name, b.value, SourceInternal), true
}

// applyInherited puts first what kafka-configs showed the topic to inherit.
func (s *Settings) applyInherited(k *keys.Key, r *ranking) {
	answer, ok := s.answer(k)
	if !ok {
		return
	}
	own := r.values[0]
	agrees := own.Value == answer.Value && (answer.Source == SourceBroker || answer.Source == own.Source)
	if s.broker.differsFrom(answer, own) {
		r.unseenBroker = r.unseenBroker && !agrees
		return
	}
	r.unseenBroker = false
	if !agrees {
		r.values = slices.Insert(r.values, 0, answer)
	}
}

// answer returns what kafka-configs showed the topic to inherit.
func (s *Settings) answer(k *keys.Key) (Setting, bool) {
	e, ok := s.own.inherited.entries[k.Name]
	if !ok {
		return Setting{}, false
	}
	source := Source(e.From)
	if origins[source] == "" {
		source = SourceBroker
	}
	return topicSetting(k, e, source), true
}

// differsFrom reports whether this broker's own value stands against that of whichever broker
// answered kafka-configs: it does at the levels that are known for this very broker.
func (b *brokerLayers) differsFrom(answer, own Setting) bool {
	switch {
	case own.Source == SourceDynamicBroker:
		return b.oneOfSeveral || answer.Source != SourceDynamicBroker
	case !b.oneOfSeveral || answer.Source == SourceClusterDefault:
		return false
	case answer.Source == SourceDynamicBroker:
		return b.dynamic.complete
	default:
		return b.static.named || b.running.named
	}
}

// rank lists the values that a broker's levels give a key.
func (b *brokerLayers) rank(k *keys.Key, v retention.Version) ranking {
	var r ranking
	if k.Synonyms == nil {
		r.add(fixedSetting(k.Name, k.Default(v), SourceDefault))
		return r
	}
	if k.Dynamic {
		r.addLayer(k, &b.dynamic, SourceDynamicBroker, k.Synonyms[:1])
		r.addLayer(k, &b.cluster, SourceClusterDefault, k.Synonyms[:1])
		r.unseenBroker = r.unseenBroker && v.AtLeast(1, 1) // dynamic settings came with 1.1
	}
	dynamic, unseenDynamic := len(r.values), r.unseenBroker
	r.values = append(r.values, b.rankStatic(k, v)...)
	r.unseenBroker = unseenDynamic || dynamic == 0 && !b.static.provesStatic(k, v, r.values[0].Value)

	if logged, certain, ok := b.logged(k); ok {
		if logged.Value != r.values[dynamic].Value && (dynamic == 0 || logged.Value != r.values[0].Value) {
			r.values = slices.Insert(r.values, dynamic, logged)
		}
		if certain {
			// A later block, logged for a dynamic change, may be in another file.
			r.unseenBroker = unseenDynamic
		}
	}
	if b.borrowed {
		r.unseenBroker = unseenDynamic || dynamic == 0
	}
	return r
}

// rankStatic lists the values that the static settings give a key, and then its default.
func (b *brokerLayers) rankStatic(k *keys.Key, v retention.Version) []Setting {
	var r ranking
	r.addLayer(k, &b.static, SourceStatic, k.Synonyms)
	return append(r.values, fixedSetting(k.Name, k.Default(v), SourceDefault))
}

func (r *ranking) addLayer(k *keys.Key, l *layer, source Source, synonyms []keys.Synonym) {
	for _, synonym := range synonyms {
		if e, ok := l.entries[synonym.Name]; ok && !e.Null {
			r.add(brokerSetting(k, e, source))
		} else if len(r.values) == 0 && !l.complete {
			r.unseenBroker = true
		}
	}
}

// logged returns the value that the broker's log shows, in which all its levels are merged. It is
// certain if the log shows every stronger synonym as not set.
func (b *brokerLayers) logged(k *keys.Key) (s Setting, certain, ok bool) {
	certain = true
	for _, synonym := range k.Synonyms {
		e, shown := b.running.entries[synonym.Name]
		if shown && !e.Null {
			return brokerSetting(k, e, SourceBroker), certain, true
		}
		certain = certain && shown
	}
	return Setting{}, false, false
}
