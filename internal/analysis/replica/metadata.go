package replica

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// MetadataLog is the copies of one cluster's metadata log side by side.
type MetadataLog struct {
	ClusterID string
	Verdict   Verdict
	// Voters are the controllers, as the longest copy has them.
	Voters []kraft.Voter
	// Copies are ordered by node id.
	Copies []*MetadataCopy
	// Longest is the copy with which the others are compared: the longest unbroken one on a broker,
	// since a controller's may be new. It is broken only if all are, or if the comparison showed so.
	Longest *MetadataCopy

	// blank is the only controller, if its directory was read and has no metadata log.
	blank *facts.Broker
}

// MetadataCopy is one node's copy of the metadata log.
type MetadataCopy struct {
	*model.Replica
	Controller bool
	// Start and End bound its sound batches, of which the last has LastEpoch and LastWrite.
	Start, End int64
	LastEpoch  int32
	LastWrite  int64
	// ActiveBytes is the length of the last segment's whole batches.
	ActiveBytes int64
	// Broken, unless empty, says why the copy is not one unbroken history.
	Broken string
	// FirstDifference is the first offset at which it differs from the longest. Unrelated is set if
	// they have no batch in common before that.
	FirstDifference *int64
	Unrelated       bool

	quorum kraft.Quorum
}

// Label names the copy in a sentence.
func (c *MetadataCopy) Label() string {
	switch {
	case c.Broker.ID == nil:
		return c.Path
	case c.Controller:
		return fmt.Sprintf("controller %d", *c.Broker.ID)
	}
	return fmt.Sprintf("broker %d", *c.Broker.ID)
}

// CompareMetadata compares, batch by batch, the copies of each cluster's metadata log. Of saved facts
// it can only list them.
func CompareMetadata(ctx context.Context, m *model.Model, options segment.Options) ([]*MetadataLog, error) {
	var logs []*MetadataLog
	for _, r := range m.Replicas() { // which are ordered by cluster
		if !r.IsMetadataLog() || r.State != facts.Live {
			continue
		}
		if len(logs) == 0 || logs[len(logs)-1].ClusterID != r.Broker.ClusterID {
			logs = append(logs, &MetadataLog{ClusterID: r.Broker.ClusterID, Verdict: Unknown})
		}
		c := &MetadataCopy{Replica: r, Start: r.Offsets.LogStart, End: r.Offsets.LogEnd}
		if n := len(r.Epochs); n > 0 {
			c.LastEpoch = r.Epochs[n-1].Epoch
		}
		if !m.Snapshot.Saved {
			c.survey(ctx, options)
		}
		logs[len(logs)-1].Copies = append(logs[len(logs)-1].Copies, c)
	}
	for _, l := range logs {
		if l.chooseLongest(); len(l.Copies) == 1 {
			l.Verdict = Single
		} else if !m.Snapshot.Saved {
			l.compare(ctx, options)
		}
		l.findBlankController(m.Snapshot)
	}
	return logs, context.Cause(ctx)
}

func (l *MetadataLog) chooseLongest() {
	voters := map[int32]bool{}
	for _, c := range l.Copies {
		for _, voter := range c.quorum.Voters {
			voters[voter.ID] = true
		}
	}
	for _, c := range l.Copies {
		c.Controller = c.Broker.ID != nil && voters[*c.Broker.ID]
	}
	l.Longest = slices.MaxFunc(l.Copies, func(a, b *MetadataCopy) int {
		return cmp.Or(model.Prefer(a.Broken == "", b.Broken == ""), model.Prefer(!a.Controller, !b.Controller), cmp.Compare(a.End, b.End))
	})
	l.Voters = l.Longest.quorum.Voters
}

func (l *MetadataLog) findBlankController(snap *facts.Snapshot) {
	if len(l.Voters) != 1 || slices.ContainsFunc(l.Copies, func(c *MetadataCopy) bool { return c.Controller }) {
		return
	}
	for b := range snap.Brokers {
		node := &snap.Brokers[b]
		empty := !slices.ContainsFunc(node.Dirs, func(dir facts.Dir) bool { return dir.Partial || len(dir.Partitions) > 0 })
		if empty && node.ClusterID == l.ClusterID && node.ID != nil && *node.ID == l.Voters[0].ID {
			l.blank = node
		}
	}
}

func (l *MetadataLog) compare(ctx context.Context, options segment.Options) {
	batches := l.Longest.batches(ctx, options)
	for _, c := range l.Copies {
		if c == l.Longest {
			continue
		}
		if joins := c.compareWith(ctx, options, l.Longest, batches); joins >= 0 && c.Controller && c.Unrelated {
			l.Longest.Broken = fmt.Sprintf("from offset %d it goes on with the history of %s, which was formatted again", joins, c.Label())
		}
	}
	switch {
	case slices.ContainsFunc(l.Copies, func(c *MetadataCopy) bool { return c.FirstDifference != nil }):
		l.Verdict = Diverged
	case slices.ContainsFunc(l.Copies, func(c *MetadataCopy) bool { return c.Broken != "" }):
	case slices.ContainsFunc(l.Copies, func(c *MetadataCopy) bool { return c.End != l.Longest.End }):
		l.Verdict = Behind
	default:
		l.Verdict = InStep
	}
}

// Findings returns the copies that differ, and the only controller if the brokers are ahead of it.
func (l *MetadataLog) Findings() (found []facts.Finding) {
	if l.blank != nil {
		found = append(found, l.controllerBehind(l.blank.Dirs[0].Path, 0))
	}
	for _, c := range l.Copies {
		var f facts.Finding
		switch {
		case c.FirstDifference != nil:
			f = l.diverged(c)
		case l.Longest.Broken == "" && c.Controller && len(l.Voters) == 1 && c.End < l.Longest.End && !model.Locked(c.Broker):
			f = l.controllerBehind(c.Path, c.End)
		default:
			continue
		}
		found = append(found, f.In(c.Partition))
	}
	return found
}

func (l *MetadataLog) diverged(c *MetadataCopy) facts.Finding {
	f := finding.New(finding.MetadataDiverged, "", fmt.Sprintf("The metadata logs of %s and %s differ from offset %s.",
		c.Label(), l.Longest.Label(), text.Number(*c.FirstDifference)))
	switch {
	case l.Longest.Broken != "":
		f.Message += " That of " + l.Longest.Label() + " is not one unbroken history: " + l.Longest.Broken + "."
	case c.Unrelated:
		f.Message += " They have no history in common, as after a controller was formatted again."
	case c.LastEpoch != l.Longest.LastEpoch && len(l.Voters) > 1:
		f.Severity = facts.Warning
		f.Remedy = "If a controller stopped while it was the leader, you need do nothing. The node with the older " +
			"epoch fetches the rest again."
	}
	return f
}

func (l *MetadataLog) controllerBehind(path string, end int64) facts.Finding {
	return finding.New(finding.MetadataControllerBehind, path, fmt.Sprintf("The metadata log of the only controller ends at offset %d, "+
		"and that of %s at %d. If both start, the broker drops the rest of its copy, and the topics and settings in it are lost.",
		end, l.Longest.Label(), l.Longest.End))
}
