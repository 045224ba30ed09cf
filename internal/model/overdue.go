package model

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// This file holds the rule that the disk is a witness: if a segment that the settings would delete
// outlasted several checks of a working broker, that broker probably ran on other settings.

// Overdue is a topic that has kept more on one broker than the settings that were read allow.
type Overdue struct {
	Broker *facts.Broker
	Topic  string
	// Settings are those that were read, without --set, and Key is the limit that was passed.
	Settings *config.Settings
	Key      string
	// Kept is how old its oldest segment was when the broker last appended in that log directory.
	Kept int64
	// Bytes is the length of the segments that should be gone.
	Bytes int64
	// Sure is set if the broker is known to have run without a restart for long enough.
	Sure bool
}

// doubted is a limit that the disk speaks against: a topic's, or else what a broker's topics inherit.
type doubted struct {
	topic  string
	broker *facts.Broker
	key    string
}

type testimony struct {
	overdue []Overdue
	doubted map[doubted]bool
}

// Overdue returns the topics that have kept too much, by broker and name. The result is shared.
func (m *Model) Overdue() []Overdue { return m.testimony().overdue }

// contradicted reports whether the disk speaks against a limit on which r's verdicts rest.
func (m *Model) contradicted(r *Replica) bool {
	against := m.testimony().doubted
	if len(against) == 0 || !r.Policy.Delete || r.Settings.Stated() {
		return false
	}
	return slices.ContainsFunc([]string{keys.RetentionMs, keys.RetentionBytes}, func(key string) bool {
		inherited := against[doubted{broker: r.Broker, key: key}] && !r.Settings.Get(key).Source.OfTopic()
		return (inherited || against[doubted{topic: r.Topic, key: key}]) && !r.Settings.Described(key)
	})
}

// hearDisks compares every partition with m's settings, which must have no overrides.
func (m *Model) hearDisks() testimony {
	t := testimony{doubted: map[doubted]bool{}}
	for b := range m.Snapshot.Brokers {
		for _, o := range m.overdueOn(&m.Snapshot.Brokers[b]) {
			if t.overdue = append(t.overdue, *o); !o.Sure {
				continue
			}
			t.doubted[doubted{topic: o.Topic, key: o.Key}] = true
			if !o.Settings.Get(o.Key).Source.OfTopic() && !o.Settings.Described(o.Key) {
				t.doubted[doubted{broker: o.Broker, key: o.Key}] = true
			}
		}
	}
	return t
}

func (m *Model) overdueOn(b *facts.Broker) []*Overdue {
	run, found := m.runOf(b), map[[2]string]*Overdue{}
	for d := range b.Dirs {
		dir := &b.Dirs[d]
		if !m.OwnModTimes(dir) {
			continue
		}
		work := activityIn(run, dir)
		for p := range dir.Partitions {
			o := m.overdueIn(b, dir, &dir.Partitions[p], work)
			if o == nil {
				continue
			}
			if old := found[[2]string{o.Topic, o.Key}]; old != nil {
				o.Kept, o.Bytes, o.Sure = max(o.Kept, old.Kept), o.Bytes+old.Bytes, o.Sure || old.Sure
			}
			found[[2]string{o.Topic, o.Key}] = o
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *Overdue) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Key, b.Key))
	})
}

// overdueIn judges one partition. The cleaner's and the uploads' pace is not known, so compacted and
// tiered ones show nothing.
func (m *Model) overdueIn(b *facts.Broker, dir *facts.Dir, p *facts.Partition, work activity) *Overdue {
	if p.State != facts.Live || p.IsMetadataLog() || len(p.Segments) < 2 || p.Segments[0].ModTime > work.likely {
		return nil
	}
	settings := m.TopicSettings(b, p.Topic)
	policy := settings.Policy()
	if !policy.Delete || policy.Compact || policy.Tiering != nil {
		return nil
	}
	key, due := keys.RetentionMs, max(expiredAt(p, policy), m.inForceSince(b, settings, p.Topic, keys.RetentionMs))
	if bySize := max(outgrownAt(p, policy), m.inForceSince(b, settings, p.Topic, keys.RetentionBytes)); bySize < due {
		key, due = keys.RetentionBytes, bySize
	}
	if due > work.likely || m.whyDisowned(&Replica{Broker: b, Dir: dir, Partition: p}) != "" {
		return nil
	}
	policy.AtLogEnd = p.HighWatermark.State == facts.Missing
	notAssigned, marked := m.inTree(b, dir, p)
	policy.NotAssigned, policy.MarkedForDeletion = notAssigned != "", marked
	plan := retention.Plan(p, policy, work.likely)
	if plan.Deleted == 0 || plan.Segments[0].Reason == retention.ByStartOffset {
		return nil
	}
	oldest, _ := retention.Timestamp(p, 0, policy.Version)
	return &Overdue{b, p.Topic, settings, key, work.lastAppend - oldest, plan.ReclaimableBytes, due <= work.checked}
}

const never = math.MaxInt64

// expiredAt returns since when the oldest segment has been complete and past the time limit.
func expiredAt(p *facts.Partition, policy retention.Policy) int64 {
	limit, limited := policy.Ms.Value()
	timestamp, source := retention.Timestamp(p, 0, policy.Version)
	if !limited || source == "" || timestamp > never-limit {
		return never
	}
	return max(timestamp+limit, p.Segments[0].ModTime)
}

// outgrownAt returns a time by which the segments after the oldest had reached the size limit.
func outgrownAt(p *facts.Partition, policy retention.Policy) int64 {
	missing, limited := policy.Bytes.Value()
	for i := 1; limited && i < len(p.Segments); i++ {
		if missing -= p.Segments[i].Bytes; missing <= 0 {
			return max(p.Segments[0].ModTime, p.Segments[i].ModTime)
		}
	}
	return never
}

// inForceSince returns when the metadata last changed a topic's limit, or its policy.
func (m *Model) inForceSince(b *facts.Broker, settings *config.Settings, topic, key string) (since int64) {
	metadata := m.Metadata(b)
	if metadata == nil {
		return 0
	}
	if root := metadata.Chroot; root != nil {
		return max(cmp.Or(root.Configured[topic], never), root.Configured[""])
	}
	history, limit := metadata.History, settings.Get(key)
	if history == nil {
		if limit.Path == metadata.Path {
			return never // it may have been set after the broker stopped
		}
		return 0
	}
	for _, name := range []string{topic, ""} {
		if name != "" || !limit.Source.OfTopic() {
			since = max(since, history.Limits[name][key])
		}
		// Many topics have had a policy of their own from the start, which each snapshot repeats.
		if changed := history.Limits[name][keys.CleanupPolicy]; changed > history.Since {
			since = max(since, changed)
		}
	}
	return since
}
