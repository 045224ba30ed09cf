package logdir

import (
	"cmp"
	"context"
	"slices"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// brokersOf joins the directories that share a cluster id and a node id, and reads what their
// internal topics say.
func (l *loader) brokersOf(ctx context.Context, logDirs []*logDir) []facts.Broker {
	nodeID := func(s *logDir) int64 {
		if s.meta.NodeID == nil {
			return -1
		}
		return int64(*s.meta.NodeID)
	}
	compareOwners := func(a, b *logDir) int {
		return cmp.Or(cmp.Compare(a.meta.ClusterID, b.meta.ClusterID), cmp.Compare(nodeID(a), nodeID(b)))
	}
	slices.SortFunc(logDirs, func(a, b *logDir) int { return cmp.Or(compareOwners(a, b), cmp.Compare(a.dir.Path, b.dir.Path)) })

	var brokers []facts.Broker
	for i, s := range logDirs {
		if i == 0 || s.meta.NodeID == nil || compareOwners(logDirs[i-1], s) != 0 {
			brokers = append(brokers, facts.Broker{ClusterID: s.meta.ClusterID, ID: s.meta.NodeID, TakenAt: l.takenAt})
		}
		s.dir.Partitions = slices.DeleteFunc(s.dir.Partitions, isGone)
		s.dir.Related = slices.DeleteFunc(s.dir.Related, isGone)
		b := &brokers[len(brokers)-1]
		b.Dirs = append(b.Dirs, s.dir)
	}
	scope := l.scopeOf(brokers)
	for i := range brokers {
		l.readInternalTopics(ctx, &brokers[i], scope)
	}
	l.readDeletions(ctx, brokers)
	return brokers
}

// scopeOf returns what the metadata must tell of the brokers, or nil if all of it is wanted.
func (l *loader) scopeOf(brokers []facts.Broker) *kraft.Scope {
	if !l.OwnTopics {
		return nil
	}
	scope := &kraft.Scope{Topics: map[string]bool{facts.OffsetsTopic: true, facts.TransactionsTopic: true}}
	for i := range brokers {
		if id := brokers[i].ID; id != nil {
			scope.Nodes = append(scope.Nodes, *id)
		}
		for _, p := range brokers[i].Partitions() {
			scope.Topics[p.Topic] = true
		}
	}
	return scope
}

func (l *loader) readInternalTopics(ctx context.Context, b *facts.Broker, scope *kraft.Scope) {
	open := l.Segment
	if open.Access == segment.Auto {
		open.Access = segment.Pread // decoding takes the time, and a mapping would only add to the memory
	}
	for _, p := range b.Internal(facts.MetadataTopic) {
		metadata, findings := readMetadata(ctx, p, open, scope)
		l.findings = append(l.findings, findings...)
		if metadata != nil && (b.Metadata == nil || metadata.EndOffset > b.Metadata.EndOffset) {
			b.Metadata = metadata
		}
	}
	if partitions := b.Internal(facts.UploadsTopic); len(partitions) > 0 {
		var findings []facts.Finding
		b.Uploads, findings = readUploads(ctx, partitions, l.Segment)
		l.findings = append(l.findings, findings...)
	}
}
