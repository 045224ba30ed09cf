package model

import (
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// whyUnwanted returns the evidence that the cluster has given up a stray's records, or "". That the
// metadata does not know its topic is none: a controller that has lost its log knows no topic.
func (m *Model) whyUnwanted(r *Replica) string {
	deletedIn := func(metadata *facts.Metadata) bool {
		if metadata == nil {
			return false
		}
		_, found := slices.BinarySearch(metadata.Deleted, r.TopicID)
		return found
	}
	switch {
	case r.State != facts.Stray:
		return ""
	case deletedIn(m.Metadata(r.Broker)), deletedIn(r.Broker.Metadata):
		return "its topic was deleted"
	case m.movedAway(r):
		return "the partition was moved to other brokers"
	case r.Bytes() == 0 && !r.Incomplete && len(r.Leftovers) == 0:
		return "it holds no records"
	}
	return ""
}

func (m *Model) movedAway(r *Replica) bool {
	if r.Role != Unassigned || r.TopicID == "" || m.Listing(r.Broker).Find(r.Topic).ID != r.TopicID {
		return false
	}
	// After a change of node.id, the other broker is this very disk.
	here := slices.ContainsFunc(r.Broker.Dirs, func(d facts.Dir) bool {
		return d.Meta != nil && d.Meta.DirectoryID != "" && slices.Contains(r.Assignment.Directories, d.Meta.DirectoryID)
	})
	// Describe output has no directory ids, and formatting changes them. Only a leader shows another copy.
	return !here && r.Assignment.Leader >= 0 && len(r.Assignment.ISR) > 0
}
