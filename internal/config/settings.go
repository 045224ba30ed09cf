package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/retention"
)

// Settings are the settings of one broker, or of one topic on one broker. They do not change.
type Settings struct {
	topic   string
	version retention.Version
	set     Overrides
	broker  *brokerLayers
	own     *topicLayers

	policy                          retention.Policy
	deciding                        []string
	assumesBroker, assumesOverrides bool
}

// mainKeys decide the retention of a topic without remote storage.
var mainKeys = []string{keys.CleanupPolicy, keys.RetentionMs, keys.RetentionBytes}

// Get returns the setting with the given topic key or broker key. A broker key that has a topic
// key stands for it, unit included. A key outside the catalogue gives a Setting with a Problem.
func (s *Settings) Get(key string) Setting {
	k := keys.Find(key)
	if k == nil {
		return Setting{Key: key, Problem: "kseg does not follow this key"}
	}
	r := s.rank(k)
	return r.winner()
}

// Int returns an integer setting. If its value is not usable, it returns Kafka's default.
func (s *Settings) Int(key string) int64 {
	n, _ := strconv.ParseInt(s.usable(key), 10, 64) // 0 for a key of another type
	return n
}

// Float returns a numeric setting. If its value is not usable, it returns Kafka's default.
func (s *Settings) Float(key string) float64 {
	f, _ := strconv.ParseFloat(s.usable(key), 64) // 0 for a key of another type
	return f
}

// Bool returns a boolean setting. If its value is not usable, it returns Kafka's default.
func (s *Settings) Bool(key string) bool { return s.usable(key) == "true" }

func (s *Settings) usable(key string) string {
	got := s.Get(key)
	if got.Problem != "" && len(got.Outranked) > 0 {
		return got.Outranked[len(got.Outranked)-1].Value
	}
	return got.Value
}

// Keys returns the keys that the release has, and any other that is set: a topic's for a topic,
// and those of both kinds for a broker. Those that decide retention come first.
func (s *Settings) Keys() []string {
	all := keys.TopicKeys
	if s.topic == "" {
		all = slices.Concat(all, keys.BrokerKeys)
	}
	var names []string
	for _, k := range all {
		if k.In(s.version) || s.Get(k.Name).Source != SourceDefault {
			names = append(names, k.Name)
		}
	}
	return names
}

// Policy returns the settings that decide retention. Its Tiering, if any, is the caller's to change.
func (s *Settings) Policy() retention.Policy {
	p := s.policy
	if p.Tiering != nil {
		p.Tiering = new(*p.Tiering)
	}
	return p
}

// Deciding returns the keys on which Policy rests. If it is Unresolved, one of them has a Problem.
func (s *Settings) Deciding() []string { return slices.Clone(s.deciding) }

// AssumesBroker reports whether a broker level that could decide the policy or one of its limits was not seen.
func (s *Settings) AssumesBroker() bool { return s.assumesBroker }

// AssumesOverrides reports whether the topic may have an override of cleanup.policy, retention.ms
// or retention.bytes that was not seen, or gets one that decides when the broker restarts.
func (s *Settings) AssumesOverrides() bool { return s.assumesOverrides }

// Override is a topic's own value of a key, apart from --set.
type Override struct {
	// Value is the override, if Set.
	Value string
	Set   bool
	// Known is false if the topic's overrides were not seen, or if kafka-topics showed Value
	// without telling whether it is inherited.
	Known bool
}

// Override returns the topic's own value of a key, which is what undoing a change has to restore.
func (s *Settings) Override(key string) Override {
	k := keys.Topic(key)
	if k == nil || s.topic == "" {
		return Override{}
	}
	own, ok := s.override(k, s.broker.rank(k, s.version))
	if !ok {
		return Override{Known: s.own.complete()}
	}
	return Override{Value: own.Value, Set: true, Known: own.Source == SourceTopic}
}

// decide works out the policy, and what it rests on.
func (s *Settings) decide() {
	p := &s.policy
	p.Version = s.version
	if s.topic == metadataTopic {
		return // topic settings do not apply to it
	}
	parts := strings.Split(s.need(keys.CleanupPolicy, true), ",")
	p.Delete, p.Compact = slices.Contains(parts, "delete"), slices.Contains(parts, "compact")
	tiered := !p.Compact && !IsInternal(s.topic) && s.tiered()
	p.Ms, p.Bytes = retention.At(s.Int(keys.RetentionMs)), retention.At(s.Int(keys.RetentionBytes))
	p.CleanerOff = !s.Bool(keys.CleanerEnable)
	if p.Delete || tiered {
		s.need(keys.RetentionMs, true)
		s.need(keys.RetentionBytes, true)
	}
	if p.Compact {
		s.need(keys.CleanerEnable, false) // the cleaner is taken to work unless something says otherwise
	}
	if tiered {
		p.Tiering = &retention.Tiering{
			LocalMs:      s.localLimit(keys.LocalRetentionMs, p.Ms),
			LocalBytes:   s.localLimit(keys.LocalRetentionBytes, p.Bytes),
			CopyDisabled: s.need(keys.RemoteCopyDisable, false) == "true",
		}
	}
	s.assumesOverrides = slices.ContainsFunc(mainKeys, func(key string) bool { return s.rank(keys.Topic(key)).unseenTopic }) ||
		s.Revives()
}

// need returns the value of a deciding key. If inherited is set, a broker level that was not
// seen makes it an assumption.
func (s *Settings) need(key string, inherited bool) string {
	r := s.rank(keys.Find(key))
	s.deciding = append(s.deciding, key)
	s.assumesBroker = s.assumesBroker || inherited && r.unseenBroker
	s.policy.Unresolved = s.policy.Unresolved || r.values[0].Problem != ""
	return r.values[0].Value
}

// tiered reports whether the topic has remote storage. A broker refuses such a topic unless its
// own switch is on, so only an explicit false counts against it.
func (s *Settings) tiered() bool {
	if own := s.Get(keys.RemoteStorage); own.Value == "false" {
		return false
	}
	s.need(keys.RemoteStorage, false)
	if e, ok := s.broker.running.entries[keys.RemoteSystem]; ok {
		return e.Value != "false"
	}
	system := s.Get(keys.RemoteSystem)
	return system.Value != "false" || system.Source == SourceDefault
}

func (s *Settings) localLimit(key string, total retention.Limit) retention.Limit {
	const useTotal = "-2"
	if s.need(key, true) == useTotal {
		return total
	}
	return retention.At(s.Int(key))
}
