package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Findings returns the mistakes in the files, the keys on which sources disagree, the files that
// are for a broker which is not there, and the overrides for a topic which is not.
func (r *Resolver) Findings() []facts.Finding {
	var found []facts.Finding
	for _, c := range r.snap.Configs {
		found = append(found, c.Findings...)
	}
	found = slices.Concat(found, r.otherBrokers(), r.unknownTopics(), r.partialTopics())
	topics := slices.Sorted(maps.Keys(r.topicSections))
	for i := range r.snap.Brokers {
		b := &r.snap.Brokers[i]
		found = append(found, r.brokerLayers(b).conflicts()...)
		found = append(found, slices.Concat(r.contradictions(b), r.Unsettled(b), r.revivals(b))...)
		found = append(found, r.Topic(b, "", retention.Version{}).disputes()...)
		for _, topic := range topics {
			found = append(found, r.Topic(b, topic, retention.Version{}).conflicts()...)
		}
	}
	return finding.Distinct(found, finding.Identical)
}

func (b *brokerLayers) conflicts() []facts.Finding {
	all := slices.Concat(b.dynamic.conflicts, b.cluster.conflicts, b.running.conflicts, b.static.conflicts)
	for _, k := range slices.Concat(keys.TopicKeys, keys.BrokerKeys) {
		if v := b.rank(k, retention.Version{}).values; v[0].Source == SourceBroker && v[1].Source == SourceStatic {
			all = append(all, conflict{v[0].entry(k), v[1].entry(k)})
		}
	}
	return conflictFindings("", all)
}

func (s *Settings) conflicts() []facts.Finding {
	found := conflictFindings(s.topic, slices.Concat(s.own.overrides.conflicts, s.own.listed.conflicts))
	inherited := slices.Clone(s.own.inherited.conflicts)
	for i := range inherited {
		inherited[i].used.Line, inherited[i].other.Line = 0, 0
	}
	for _, k := range keys.TopicKeys {
		answer, ok := s.answer(k)
		if !ok {
			continue
		}
		r := s.broker.rank(k, s.version)
		own := r.values[0]
		// A dynamic level that was not seen explains a difference, if the answer comes from one.
		explained := r.unseenBroker && (answer.Source == SourceDynamicBroker || answer.Source == SourceClusterDefault)
		if own.Value == answer.Value || own.Path == "" || explained {
			continue
		}
		if answer.Line = 0; s.broker.differsFrom(answer, own) {
			inherited = append(inherited, conflict{own.entry(k), answer.entry(k)})
		} else {
			inherited = append(inherited, conflict{answer.entry(k), own.entry(k)})
		}
	}
	// These are the same for every topic, so they name neither it nor its line.
	return slices.Concat(found, conflictFindings("", inherited), s.disputes())
}

func (s Setting) entry(k *keys.Key) entry {
	return entry{ConfigEntry: facts.ConfigEntry{Key: k.Name, Value: s.Value, Line: s.Line}, path: s.Path}
}

func conflictFindings(topic string, conflicts []conflict) []facts.Finding {
	slices.SortStableFunc(conflicts, func(a, b conflict) int { return cmp.Compare(a.used.Key, b.used.Key) })
	var found []facts.Finding
	for _, c := range conflicts {
		severity := facts.Info
		if k := keys.Find(c.used.Key); k != nil && slices.Contains(mainKeys, k.Name) {
			severity = facts.Warning
		}
		found = append(found, facts.Finding{
			Code: finding.ConfigConflict, Severity: severity, Topic: topic, Path: c.used.path,
			Message: fmt.Sprintf("%s is %s, but %s. kseg uses the first", c.used.Key, c.used, c.other),
			Remedy:  "Leave out the source that is out of date, or state the right value with --set.",
		})
	}
	return found
}

func (r *Resolver) otherBrokers() []facts.Finding {
	present, borrowed := map[int32]bool{}, false
	for i := range r.snap.Brokers {
		b := &r.snap.Brokers[i]
		if id := r.idOf(b); id != nil {
			present[*id] = true
		}
		borrowed = borrowed || r.brokerLayers(b).ofOtherNode
	}
	if id := r.idOf(&facts.Broker{}); id != nil && len(r.snap.Brokers) == 0 && len(r.snap.ZooKeepers) > 0 {
		present[*id] = true // the stand-in takes these settings
	}
	var found []facts.Finding
	for _, s := range r.brokerSections {
		if s.Broker == nil || present[*s.Broker] {
			continue
		}
		f := facts.Finding{
			Code: finding.ConfigOtherBroker, Severity: facts.Info, Path: s.path,
			Message: fmt.Sprintf("the settings for broker %d are not used, since no directory is known to be that broker's", *s.Broker),
		}
		if borrowed {
			f.Message = fmt.Sprintf("these settings are for broker %d, but the data is broker %d's; "+
				"the static ones are assumed to be the same",
				*s.Broker, *r.snap.Brokers[0].ID)
		}
		if !slices.ContainsFunc(r.named, func(id int32) bool { return present[id] }) {
			f.Severity, f.Remedy = facts.Warning, "Give the settings of the broker whose data this is, or take the id out of the file."
		}
		found = append(found, f)
	}
	return found
}

func (r *Resolver) unknownTopics() []facts.Finding {
	missing := map[string]bool{}
	for t := range r.set.values {
		if t.topic != "" && r.topicSections[t.topic] == nil {
			missing[t.topic] = true
		}
	}
	for i := range r.snap.Brokers {
		for _, p := range r.snap.Brokers[i].Partitions() {
			delete(missing, p.Topic)
		}
	}
	var found []facts.Finding
	for _, topic := range slices.Sorted(maps.Keys(missing)) {
		found = append(found, facts.Finding{
			Code: finding.SetUnknownTopic, Severity: facts.Warning, Topic: topic,
			Message: "--set names a topic that has no partition here, so it changes nothing", Remedy: "Check the topic's name.",
		})
	}
	return found
}
