package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// This file holds the rule for trusted sources that disagree. Nothing shows which of two files is
// newer, so the value that wins is sure only if no other source would keep more.

// rival is a value that a trusted source gives a key, and that did not win.
type rival struct{ value, path string }

// keepingMore returns the first rival under which a broker keeps data that it deletes under used.
func keepingMore(k *keys.Key, used string, rivals []rival) *rival {
	keepsMore := func(other rival) bool {
		if k.Name == keys.CleanupPolicy {
			return strings.Contains(used, "delete") && !strings.Contains(other.value, "delete") && other.value != ""
		}
		limit, err := strconv.ParseInt(used, 10, 64)
		longer, otherErr := strconv.ParseInt(other.value, 10, 64)
		return err == nil && otherErr == nil && limit >= 0 && (longer < 0 || longer > limit)
	}
	if i := slices.IndexFunc(rivals, keepsMore); i >= 0 {
		return &rivals[i]
	}
	return nil
}

// claims returns what each file says of a key at one level that can be altered on a running cluster.
// Within one file the last word counts. Where Kafka printed no value, the one below applies.
//
// The metadata may be stale, so it has a say only against a block without a line: kafka-configs
// prints a block's heading before it asks, and so leaves just that if it fails.
func claims(k *keys.Key, name string, sections []section, answered bool, below string) (found []rival) {
	answered = answered || slices.ContainsFunc(sections, func(s section) bool {
		return s.Form == facts.FormKafkaTopics || s.described() && len(s.Entries) > 0
	})
	for i, s := range sections {
		superseded := slices.ContainsFunc(sections[i+1:], func(later section) bool {
			return later.path == s.path && later.described() && later.Complete
		})
		if superseded || s.class() == partial || s.Form == formMetadata && answered {
			continue
		}
		if value, err := k.Stored(s.value(name)); s.value(name) != "" && err == nil {
			found = append(found, rival{value, s.path})
		} else if s.described() && s.Complete {
			found = append(found, rival{below, s.path})
		}
	}
	return found
}

// topicRival returns a source by whose overrides the topic keeps more than by used, or nil.
func (s *Settings) topicRival(k *keys.Key, used, inherited string) *rival {
	if !slices.Contains(mainKeys, k.Name) {
		return nil
	}
	return keepingMore(k, used, claims(k, k.Name, s.own.sections, len(s.own.inherited.entries) > 0, inherited))
}

// brokerRival returns a source by which the broker passes on a value that keeps more than the first
// of values, or nil.
func (s *Settings) brokerRival(k *keys.Key, values []Setting) *rival {
	if !slices.Contains(mainKeys, k.Name) {
		return nil
	}
	used, b := values[0], s.broker
	below := func(level Source) string {
		if used.Source == level {
			return values[1].Value
		}
		return used.Value
	}
	answer, answered := s.answer(k)
	var rivals []rival
	if answered && answer.Value == used.Value {
		rivals = claims(k, k.Name, s.own.inherited.sections, true, used.Value)
	}
	name, answered := k.Synonyms[0].Name, answered || b.static.described()
	rivals = append(rivals, claims(k, name, b.dynamic.sections, answered, below(SourceDynamicBroker))...)
	if used.Source != SourceDynamicBroker {
		rivals = append(rivals, claims(k, name, b.cluster.sections, answered, below(SourceClusterDefault))...)
	}
	if used.Source != SourceDynamicBroker && used.Source != SourceClusterDefault && !b.borrowed {
		for _, file := range slices.Concat(b.static.sections, b.running.sections) {
			value, set := file.staticValue(k, s.version)
			if class := file.class(); class == observed && (set || file.Complete) || class == whole && set {
				rivals = append(rivals, rival{value, file.path})
			}
		}
	}
	return keepingMore(k, used.Value, rivals)
}

// disputes returns a finding for each key of the topic that a rival leaves assumed.
func (s *Settings) disputes() (found []facts.Finding) {
	for _, key := range mainKeys {
		r := s.rank(keys.Topic(key))
		if r.rival == nil {
			continue
		}
		f := finding.New(finding.ConfigConflict, r.rival.path, fmt.Sprintf("the sources disagree on %s, so it stays assumed. "+
			"By this one it is %s, which keeps more than the %s that kseg uses", key, r.rival.value, r.values[0].Value))
		f.Remedy = "Save the output of kafka-configs --describe --all again, and give only that. You can also state the value with --set."
		if r.unseenTopic {
			f.Topic = s.topic
		}
		found = append(found, f)
	}
	return found
}
