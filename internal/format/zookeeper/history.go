package zookeeper

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment/facts"
)

// history follows the earlier contents of offsets, settings and registrations through the logs.
type history struct {
	// from is the time of the first transaction, and last the highest zxid.
	from, last int64
	nodes      map[string]*past
	bytes      budget
	// needsSnapshot is set if the logs change a node that they did not create.
	needsSnapshot bool
}

// past is what is remembered of one node that the logs touch.
type past struct {
	chroot int32
	kind   kind
	// first and latest are the contents that the logs give it. Their zxid is 0 if there is none.
	first, latest content
	// older is set if it was there before the logs begin, and removed if it is gone now.
	older, removed bool

	rewindCount int64
	rewinds     []facts.Rewind
	changes     []facts.SettingChange
}

// content is what one transaction wrote to a node.
type content struct {
	data         string
	zxid, time   int64
	afterRemoval bool
}

func (h *history) add(txn *transaction) error {
	if txn.zxid <= h.last {
		return nil // a follower may log a transaction twice
	}
	h.from, h.last = cmp.Or(h.from, txn.time), txn.zxid
	for _, op := range txn.operations {
		if err := h.change(op, txn); err != nil {
			return err
		}
	}
	return nil
}

func (h *history) change(op operation, txn *transaction) error {
	kind, chroot := classify(op.path)
	if kind != committedOffset && kind != topicSettings && kind != brokerSettings && kind != registration {
		return nil
	}
	p, grown := h.nodes[string(op.path)], 0
	if p == nil {
		p = &past{chroot: int32(chroot), kind: kind, older: op.kind != typeCreate} //nolint:gosec // a record is bounded
		h.nodes[string(op.path)], grown = p, 2*(nodeBytes+len(op.data))+len(op.path)
		h.needsSnapshot = h.needsSnapshot || p.older
	}
	if op.kind == typeDelete {
		if p.removed = true; kind == topicSettings { // a new topic of that name starts afresh
			*p = past{chroot: p.chroot, kind: kind}
		}
		return h.bytes.add(grown)
	}
	next := content{needed(kind, op.data), txn.zxid, txn.time, p.removed}
	if p.latest.zxid != 0 {
		grown += len(next.data) - len(p.latest.data)
	}
	if p.latest.zxid != 0 || kind == brokerSettings && !p.older {
		p.compare(p.latest.data, next)
	}
	p.first, p.latest, p.removed = cmp.Or(p.first, next), next, false
	return h.bytes.add(grown)
}

// complete takes from a snapshot what the nodes held before the logs first changed them.
func (h *history) complete(ctx context.Context, snapshot File) {
	before := map[*past]string{}
	fault := readSnapshot(ctx, snapshot, func(path, data []byte, at stat) error {
		// A snapshot that has the first change already cannot tell what came before it.
		if p := h.nodes[string(path)]; p != nil && p.older && (p.first.zxid == 0 || at.zxid < p.first.zxid) {
			before[p] = needed(p.kind, data)
			return h.bytes.add(len(data))
		}
		return nil
	})
	if fault != nil {
		return
	}
	for p, data := range before {
		if p.first.zxid == 0 {
			p.latest.data = data
			continue
		}
		p.compare(data, p.first)
		slices.SortStableFunc(p.rewinds, func(a, b facts.Rewind) int { return cmp.Compare(a.Time, b.Time) })
	}
}

func (p *past) compare(before string, next content) {
	switch p.kind {
	case committedOffset:
		p.compareOffsets(before, next)
	case topicSettings, brokerSettings:
		p.compareSettings(before, next)
	default:
	}
}

func parseOffset(data string) (int64, bool) {
	offset, err := strconv.ParseInt(data, 10, 64)
	return offset, err == nil && offset >= 0
}

func (p *past) compareOffsets(before string, next content) {
	from, known := parseOffset(before)
	to, valid := parseOffset(next.data)
	if !known || !valid || to >= from {
		return
	}
	p.rewindCount++
	p.rewinds = append(p.rewinds, facts.Rewind{From: from, To: to, Time: next.time, AfterRemoval: next.afterRemoval})
	if len(p.rewinds) > limits.Rewinds {
		least := slices.MinFunc(p.rewinds, func(a, b facts.Rewind) int { return cmp.Compare(a.From-a.To, b.From-b.To) })
		i := slices.Index(p.rewinds, least)
		p.rewinds = slices.Delete(p.rewinds, i, i+1)
	}
}

// retentionKeys are the settings whose changes are remembered, as a topic names them.
var retentionKeys = []string{
	"cleanup.policy", "retention.ms", "retention.bytes", "local.retention.ms", "local.retention.bytes",
}

func (p *past) compareSettings(before string, next content) {
	from, _ := parseSettings(before)
	to, _ := parseSettings(next.data)
	for _, key := range retentionKeys {
		if p.kind == brokerSettings {
			key = "log." + key
		}
		if strings.TrimSpace(from[key]) != strings.TrimSpace(to[key]) {
			p.changes = append(p.changes, facts.SettingChange{Key: key, From: from[key], To: to[key], Time: next.time})
		}
	}
	slices.SortStableFunc(p.changes, func(a, b facts.SettingChange) int { return cmp.Compare(a.Time, b.Time) })
	p.changes = p.changes[max(len(p.changes)-limits.ZooKeeperChanges, 0):]
}
