package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// In Kafka 2.6.0 to 3.8.0, any dynamic log setting of a broker makes it forget the times that its
// static settings give in hours or minutes (KAFKA-17584). kafka-configs still shows the intended ones.

const droppedOrigin = "Kafka default, through KAFKA-17584"

// dropsHours reports whether v may have the fault. A line such as 3.8 stands for all its releases.
func dropsHours(v retention.Version) bool {
	const anyPatch = 99
	return v.AtLeast(2, 6) && (!v.AtLeast(3, 8, 1) || v.AtLeast(3, 8, anyPatch) && !v.AtLeast(3, 9))
}

// dynamicLogKey returns a dynamic log setting of the broker, or "".
func (s *Settings) dynamicLogKey() string {
	for _, k := range keys.TopicKeys {
		if k.Synonyms == nil {
			continue
		}
		name, from := k.Synonyms[0].Name, s.own.inherited.entries[k.Name].From
		_, ofBroker := s.broker.dynamic.entries[name]
		_, ofCluster := s.broker.cluster.entries[name]
		if ofBroker || ofCluster || from == facts.LayerDynamicBroker || from == facts.LayerClusterDefault {
			return name
		}
	}
	return ""
}

// dropHours puts Kafka's default first where the fault does. It stays assumed, so that nothing is
// removed on the strength of a fault: the operator can still mend it before the next start.
func (s *Settings) dropHours(k *keys.Key, r *ranking) {
	if k.Name != keys.RetentionMs && k.Name != keys.SegmentMs || !dropsHours(s.version) {
		return
	}
	written := r.values[0]
	inHours := written.Key != k.Synonyms[0].Name &&
		(written.Source == SourceBroker || written.Source == SourceStatic && written.Key != k.Name)
	if inHours && written.Problem == "" && written.Value != k.Default(s.version) && s.dynamicLogKey() != "" {
		dropped := fixedSetting(k.Name, k.Default(s.version), SourceDefault)
		dropped.Origin = droppedOrigin
		r.values, r.unseenBroker = slices.Insert(r.values, 0, dropped), true
	}
}

// DroppedTimes returns a finding for each static time that b forgets under release v.
func (r *Resolver) DroppedTimes(b *facts.Broker, v retention.Version) (found []facts.Finding) {
	if !dropsHours(v) {
		return nil
	}
	for _, topic := range append([]string{""}, slices.Sorted(maps.Keys(r.topicSections))...) {
		s := r.Topic(b, topic, v)
		for _, k := range []*keys.Key{keys.Topic(keys.RetentionMs), keys.Topic(keys.SegmentMs)} {
			inherited := s.inherited(k).values
			if inherited[0].Origin != droppedOrigin {
				continue
			}
			name, meant := k.Synonyms[0].Name, inherited[1].Value
			f := finding.New(finding.StaticTimeDropped, "", fmt.Sprintf("through a bug in Kafka, the broker would use "+
				"the default %s of %s instead of your %s. Kafka 2.6.0 to 3.8.0 ignore a time that is set in hours or "+
				"minutes once any log setting is set dynamically, as %s is here (KAFKA-17584)",
				k.Name, duration(inherited[0].Value), duration(meant), s.dynamicLogKey()))
			f.Remedy = fmt.Sprintf("Add %s=%s to the broker's static settings before it next starts. "+
				"If it runs a release outside that range, say so with --kafka-version.", name, meant)
			found = append(found, f)
		}
	}
	return finding.Distinct(found, finding.Identical)
}

func duration(ms string) string {
	n, err := text.ParseDuration(ms + "ms")
	if err != nil || n < 0 {
		return "no limit"
	}
	return text.Duration(n)
}
