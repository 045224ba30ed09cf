package whatif

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Deletion is what deleting a topic does. Package inspect explains the fields.
type Deletion struct {
	Topic, AllowedOrigin, Command string
	Bytes                         int64
	Brokers                       []BrokerShare
	UnseenPartitions              *int
	Groups                        []groups.Loss
	Allowed, Internal             bool
}

// BrokerShare is one broker's partitions, and the length of their .log files.
type BrokerShare struct {
	BrokerID   *int32
	Partitions int
	Bytes      int64
}

// DeleteTopic returns what deleting a topic does, unless none of its partitions was read.
func DeleteTopic(m *model.Model, topic string) (*Deletion, error) {
	d := &Deletion{Topic: topic, Allowed: true, Internal: config.IsInternal(topic)}
	var last *model.Replica
	numbers := map[int32]bool{}
	for _, r := range m.Replicas() {
		if r.Topic != topic || !r.Managed() {
			continue
		}
		if last == nil || last.Broker != r.Broker {
			d.Brokers = append(d.Brokers, BrokerShare{BrokerID: r.Broker.ID})
			if d.Allowed {
				d.Allowed, d.AllowedOrigin = r.Settings.Bool("delete.topic.enable"), r.Settings.Get("delete.topic.enable").Origin
			}
		}
		share := &d.Brokers[len(d.Brokers)-1]
		if share.Bytes, d.Bytes = share.Bytes+r.Bytes(), d.Bytes+r.Bytes(); r.State == facts.Live {
			share.Partitions++
		}
		last, numbers[r.Number] = r, true
	}
	if last == nil {
		return nil, errkind.Newf(errkind.ErrNoMatch,
			"no partition of a topic named %q is served from the directories that were read", topic)
	}
	d.UnseenPartitions = unseenPartitions(m, last, len(numbers))
	if !d.Internal {
		d.Command = last.Tools.DeleteTopic(topic)
	}
	query := groups.Query{Now: m.Now, Partition: func(name string, _ int32) bool { return name == topic }}
	for offset := range groups.NewView(m).Offsets(query) {
		if n := len(d.Groups); n == 0 || d.Groups[n-1].Group != offset.Group {
			d.Groups = append(d.Groups, groups.Loss{Group: offset.Group, Topic: topic})
		}
		if group := &d.Groups[len(d.Groups)-1]; offset.Lag != nil {
			group.Records += max(0, min(*offset.Lag, *offset.LogEndOffset-offset.Offset))
			group.Doubtful = group.Doubtful || offset.Doubtful
		}
	}
	slices.SortStableFunc(d.Groups, func(a, b groups.Loss) int { return cmp.Compare(b.Records, a.Records) })
	return d, nil
}
