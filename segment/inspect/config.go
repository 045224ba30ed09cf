package inspect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// ConfigReport says which settings are in force, and from where.
type ConfigReport struct {
	Basis
	Brokers []BrokerConfig `json:"brokers"`
	// Topics has each topic once for each broker that holds it, by broker and then by name.
	Topics []TopicConfig `json:"topics"`
}

// BrokerConfig is one broker's settings. Those that its topics inherit are under the topic's keys.
type BrokerConfig struct {
	BrokerID *int32 `json:"brokerId"`
	// Metadata is the path of the metadata log that was used, if any.
	Metadata string             `json:"metadata,omitempty"`
	Settings map[string]Setting `json:"settings"`
}

// TopicConfig is the settings of one topic's replicas on one broker.
type TopicConfig struct {
	BrokerID *int32 `json:"brokerId"`
	Topic    string `json:"topic"`
	// Bytes is the length of the topic's .log files on the broker.
	Bytes int64 `json:"bytes"`
	// Assumes has broker-settings and topic-overrides, if the topic's retention rests on them.
	Assumes  []string           `json:"assumes"`
	Settings map[string]Setting `json:"settings"`
	// Broker is the broker's place in [ConfigReport.Brokers].
	Broker int `json:"brokerIndex"`
}

// Setting is a key's value, with where it is from.
type Setting struct {
	// Value is as Kafka prints it. If there is a Problem, it is as it was written.
	Value string `json:"value"`
	// Source is set, topic-override, listed, internal-topic, dynamic-broker, cluster-default,
	// broker, static or default.
	Source string `json:"source"`
	// Origin says in a few words where it is set. The wording may change.
	Origin string `json:"origin"`
	// Key is the name under which it is set, if that is another, such as log.retention.hours.
	Key  string `json:"key,omitempty"`
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Problem says why the value cannot be used.
	Problem string `json:"problem,omitempty"`
	// Assumed is set if a level that was not seen could outrank the value.
	Assumed bool `json:"assumed,omitempty"`
	// Outranked are the values that would apply without this one, strongest first.
	Outranked []Setting `json:"outranked,omitempty"`
}

// Config gives the settings of each broker and of the topics that it holds, and the mistakes in
// them. If no broker holds any, as in a controller's directory, it gives all the topics that are known.
func Config(snap *facts.Snapshot, options Options) (*ConfigReport, error) {
	m, err := options.model(snap, facts.DetailVerdict)
	if err != nil {
		return nil, err
	}
	if err := m.NeedsCluster(); err != nil {
		return nil, err
	}
	report := &ConfigReport{Brokers: []BrokerConfig{}, Topics: []TopicConfig{}}
	held := heldTopics(m)
	findings := m.SettingsFindings()
	for i, b := range m.Brokers() {
		own := m.Settings(b)
		broker := BrokerConfig{BrokerID: b.ID, Settings: settingsOf(own)}
		if metadata := m.Metadata(b); metadata != nil {
			broker.Metadata = metadata.Path
		}
		report.Brokers, findings = append(report.Brokers, broker), append(findings, own.Findings()...)
		topics := held[b]
		if len(held) == 0 {
			topics = knownTopics(m, b)
		}
		for _, topic := range slices.Sorted(maps.Keys(topics)) {
			s := m.TopicSettings(b, topic)
			report.Topics = append(report.Topics, TopicConfig{
				BrokerID: b.ID, Broker: i, Topic: topic, Bytes: topics[topic], Assumes: settingsAssumed(s), Settings: settingsOf(s),
			})
			findings = append(findings, s.Findings()...)
		}
	}
	report.Basis = basisOf(m, m.Replicas(), slices.Concat(snap.Findings, finding.Distinct(findings, finding.Identical)))
	report.Assumptions = slices.DeleteFunc(report.Assumptions, func(a Assumption) bool {
		return a.Code != model.BrokerSettings && a.Code != model.TopicOverrides
	})
	return report, nil
}

// heldTopics returns the bytes of each topic that a broker applies settings to.
func heldTopics(m *model.Model) map[*facts.Broker]map[string]int64 {
	held := map[*facts.Broker]map[string]int64{}
	for _, r := range m.Replicas() {
		if !r.Managed() {
			continue
		}
		if held[r.Broker] == nil {
			held[r.Broker] = map[string]int64{}
		}
		held[r.Broker][r.Topic] += r.Bytes()
	}
	return held
}

// knownTopics returns the selected topics that the metadata log or a file has, each with no bytes.
func knownTopics(m *model.Model, b *facts.Broker) map[string]int64 {
	topics := map[string]int64{}
	selects, _ := LoadOptions{Topics: m.Snapshot.Topics}.selection() // the patterns were checked on loading
	for _, topic := range m.Topics(b) {
		if selects == nil || selects(topic, 0) {
			topics[topic] = 0
		}
	}
	return topics
}

func settingsAssumed(s *config.Settings) []string {
	assumes := []string{}
	if s.AssumesBroker() {
		assumes = append(assumes, model.BrokerSettings)
	}
	if s.AssumesOverrides() {
		assumes = append(assumes, model.TopicOverrides)
	}
	return assumes
}

func settingsOf(s *config.Settings) map[string]Setting {
	names := s.Keys()
	settings := make(map[string]Setting, len(names))
	for _, key := range names {
		settings[key] = settingOf(key, s.Get(key))
	}
	return settings
}

func settingOf(key string, s config.Setting) Setting {
	out := Setting{
		Value: s.Value, Source: string(s.Source), Origin: s.Origin, Path: s.Path, Line: s.Line,
		Problem: s.Problem, Assumed: s.Assumed,
	}
	if s.Key != key {
		out.Key = s.Key
	}
	for _, lower := range s.Outranked {
		out.Outranked = append(out.Outranked, settingOf(key, lower))
	}
	return out
}

// LoadConfig reads the settings files of options alone, for [Config]. The snapshot has a broker
// without directories for each node id that they name, or else one without an id.
func LoadConfig(options LoadOptions) (*facts.Snapshot, error) {
	if _, err := options.selection(); err != nil {
		return nil, err
	}
	configs, err := options.readConfigs()
	if err != nil {
		return nil, err
	}
	snap := &facts.Snapshot{TakenAt: time.Now().UnixMilli(), Configs: configs, Topics: options.Topics}
	for _, c := range configs {
		for _, s := range c.Sections {
			if s.Broker != nil {
				snap.Brokers = append(snap.Brokers, facts.Broker{ID: s.Broker})
			}
		}
	}
	slices.SortFunc(snap.Brokers, func(a, b facts.Broker) int { return cmp.Compare(*a.ID, *b.ID) })
	snap.Brokers = slices.CompactFunc(snap.Brokers, func(a, b facts.Broker) bool { return *a.ID == *b.ID })
	if snap.Brokers == nil {
		snap.Brokers = []facts.Broker{{}}
	}
	return snap, nil
}
