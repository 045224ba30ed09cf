package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// replayed returns the metadata log from which b starts: each node has snapshots of its own.
func (r *Resolver) replayed(b *facts.Broker) *facts.Metadata {
	return cmp.Or(r.ownMetadata(b), r.Metadata(b))
}

func (r *Resolver) revived(b *facts.Broker, topic string) map[string]string {
	if recorded := FindTopic(r.replayed(b), topic); recorded != nil {
		return recorded.Revived
	}
	return nil
}

// revivedKeys returns, in order, the keys whose values a restart changes.
func (s *Settings) revivedKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.own.revived)), func(key string) bool {
		_, setSince := s.own.overrides.entries[key]
		got := s.Get(key)
		return setSince || got.Value == s.own.revived[key] && got.Source != SourceSet && !got.Assumed
	})
}

// Revives reports whether a restart changes a setting that decides the policy.
func (s *Settings) Revives() bool {
	return slices.ContainsFunc(s.revivedKeys(), func(key string) bool { return s.decides(key) && s.Get(key).Source != SourceSet })
}

// decides reports whether another value of the key could change the policy.
func (s *Settings) decides(key string) bool {
	return slices.Contains(mainKeys, key) || key == keys.RemoteStorage || slices.Contains(s.deciding, key)
}

// revivals returns a finding for each topic whose settings change when b restarts.
func (r *Resolver) revivals(b *facts.Broker) []facts.Finding {
	m := r.replayed(b)
	if m == nil {
		return nil
	}
	var found []facts.Finding
	for _, topic := range m.Topics {
		if len(topic.Revived) == 0 {
			continue
		}
		s, severity := r.Topic(b, topic.Name, retention.Version{}), facts.Info
		var settings []string
		for _, key := range s.revivedKeys() {
			settings = append(settings, key+"="+topic.Revived[key])
			if s.decides(key) {
				severity = facts.Warning
			}
		}
		if len(settings) > 0 {
			found = append(found, facts.Finding{
				Code: finding.OverridesRevived, Severity: severity, Topic: topic.Name,
				Message: "a deleted topic of this name had " + strings.Join(settings, " and ") + "; through a fault in Kafka, a broker " +
					"that starts from this metadata log applies that to the new topic, though kseg does not",
				Remedy: "Before the broker restarts, set each of these keys on the topic to the value that it should have. " +
					"If it is stopped, copy the topic's data first, and see with --set what the old values would delete.",
			})
		}
	}
	return found
}
