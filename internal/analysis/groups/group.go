package groups

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/segment/facts"
)

// group follows the state of one group. When a group changes its protocol, Kafka writes the
// records of one kind and tombstones for the other, so the kinds are kept apart until the end.
type group struct {
	facts.Group
	classic *coordinator.ClassicGroup
	// newer is the kind of the group, if it has a record of a kind other than classic.
	newer   facts.GroupKind
	members map[string]coordinator.Member
	// matches are the topics of each regular expression, and topology those of a streams group.
	matches  map[string][]string
	topology []string
	// stretch is the replay's at the latest commit.
	stretch int64
}

func (g *group) count(commitTime, stretch int64) {
	if g.Commits == 0 || g.stretch != stretch {
		g.Recent, g.RecentFrom, g.stretch = 0, commitTime, stretch
	} else if commitTime > g.RecentFrom {
		g.Recent++
	}
	g.Commits++
	g.LastCommit = max(g.LastCommit, commitTime)
}

// apply takes a record other than a commit. A value that cannot be decoded, as previews of the
// newer protocols wrote them, leaves a member whose subscription is not known.
func (g *group) apply(key coordinator.Key, value []byte) {
	switch key.Kind {
	case coordinator.KindClassicGroup:
		g.applyClassic(value)
	case coordinator.KindConsumerGroup:
		g.applyKind(facts.ConsumerGroup, value)
	case coordinator.KindShareGroup:
		g.applyKind(facts.ShareGroup, value)
	case coordinator.KindStreamsGroup:
		g.applyKind(facts.StreamsGroup, value)
	case coordinator.KindConsumerMember, coordinator.KindShareMember, coordinator.KindStreamsMember:
		var m coordinator.Member
		if key.Kind == coordinator.KindConsumerMember {
			m = orZero(coordinator.ParseConsumerMember(value))
		}
		g.members = put(g.members, key.Member, m, value == nil)
	case coordinator.KindConsumerRegex:
		topics, err := coordinator.ParseRegexTopics(value)
		g.matches = put(g.matches, key.Regex, topics, err != nil)
	case coordinator.KindStreamsTopology:
		g.topology = orZero(coordinator.ParseTopologyTopics(value))
	default:
	}
}

func (g *group) applyClassic(value []byte) {
	if g.classic = nil; value == nil {
		return
	}
	state, err := coordinator.ParseClassicGroup(value)
	if err != nil {
		state = coordinator.ClassicGroup{
			ProtocolType: "unknown", StateTimestamp: facts.NoTimestamp, Members: make([]coordinator.Member, 1),
		}
	}
	g.classic = &state
}

func (g *group) applyKind(kind facts.GroupKind, value []byte) {
	if value != nil {
		g.newer = kind
	} else if g.newer == kind {
		g.newer = ""
	}
}

func orZero[T any](value T, err error) T {
	if err != nil {
		var zero T
		return zero
	}
	return value
}

func put[V any](m map[string]V, key []byte, value V, remove bool) map[string]V {
	if remove {
		delete(m, string(key))
		return m
	}
	if m == nil {
		m = map[string]V{}
	}
	m[string(key)] = value
	return m
}

// forgettable reports whether the group is deleted, and too small to have filled the log.
func (g *group) forgettable() bool {
	const small = 1 << 20
	return g.classic == nil && g.newer == "" && len(g.members) == 0 && g.Bytes < small
}

func (g *group) facts() facts.Group {
	f := g.Group
	f.StateTime, f.Subscribed = facts.NoTimestamp, true
	var members []coordinator.Member
	if g.newer != "" || len(g.members) > 0 {
		f.Kind = g.newer
		for _, m := range g.members {
			members = append(members, m)
		}
	} else if g.classic != nil {
		f.Kind, f.ProtocolType, f.StateTime = facts.ClassicGroup, g.classic.ProtocolType, g.classic.StateTimestamp
		members = g.classic.Members
	}
	f.Members = len(members)
	for _, m := range members {
		matched, resolved := g.matches[m.Regex]
		f.Subscribed = f.Subscribed && m.Subscribed && (m.Regex == "" || resolved)
		f.Topics = append(append(f.Topics, m.Topics...), matched...)
	}
	if f.Kind == facts.StreamsGroup && f.Members > 0 {
		f.Topics, f.Subscribed = g.topology, g.topology != nil
	}
	f.Topics = slices.Compact(slices.Sorted(slices.Values(f.Topics)))
	slices.SortFunc(f.Offsets, func(a, b facts.Commit) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return f
}
