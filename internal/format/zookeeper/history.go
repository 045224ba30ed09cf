package zookeeper

import (
	"cmp"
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
}

// past is what is remembered of one node.
type past struct {
	data string
	// zxid and time are those of the transaction that wrote data.
	zxid, time int64
	removed    bool
	chroot     int32
	kind       kind
	*events
}

// events are the turns that a node has taken. Most nodes have none.
type events struct {
	rewindCount int64
	rewinds     []facts.Rewind
	changes     []facts.SettingChange
}

func newHistory() history { return history{nodes: map[string]*past{}} }

func (h *history) seed(path, data []byte, at stat) error {
	kind, chroot := classify(path)
	if kind != committedOffset && kind != topicSettings && kind != brokerSettings && kind != registration {
		return nil
	}
	p := &past{data: needed(kind, data), zxid: at.zxid, time: at.time, chroot: int32(chroot), kind: kind} //nolint:gosec // a record is bounded
	h.nodes[string(path)] = p
	return h.bytes.add(nodeBytes + len(path) + len(p.data))
}

func (h *history) add(txn *transaction) error {
	if txn.zxid <= h.last {
		return nil // a follower may log a transaction twice
	}
	h.from, h.last = cmp.Or(h.from, txn.time), txn.zxid
	for _, op := range txn.operations {
		if err := h.change(op, stat{zxid: txn.zxid, time: txn.time}); err != nil {
			return err
		}
	}
	return nil
}

func (h *history) change(op operation, at stat) error {
	p := h.nodes[string(op.path)]
	switch {
	case p == nil && op.kind == typeDelete:
		return nil
	case p == nil:
		if err := h.seed(op.path, op.data, at); err != nil {
			return err
		}
		if p = h.nodes[string(op.path)]; p != nil && p.kind == brokerSettings && op.kind == typeCreate {
			p.compareSettings("", p.data, at.time)
		}
		return nil
	case op.kind == typeDelete && p.kind == topicSettings: // a new topic of that name starts afresh
		h.bytes -= budget(nodeBytes + len(op.path) + len(p.data))
		delete(h.nodes, string(op.path))
		return nil
	case op.kind == typeDelete:
		p.removed, p.zxid = true, min(p.zxid, at.zxid)
		return nil
	}
	data, grown := needed(p.kind, op.data), -len(p.data)
	switch {
	case p.zxid >= at.zxid && !p.removed: // the snapshot that seeded it is later than this
		if p.kind == brokerSettings && op.kind == typeCreate {
			p.compareSettings("", data, at.time)
		}
	case p.kind == committedOffset:
		p.compareOffsets(data, at.time)
	case p.kind != registration:
		p.compareSettings(p.data, data, at.time)
	}
	p.data, p.zxid, p.time, p.removed = data, at.zxid, at.time, false
	return h.bytes.add(grown + len(data))
}

func parseOffset(data string) (int64, bool) {
	offset, err := strconv.ParseInt(data, 10, 64)
	return offset, err == nil && offset >= 0
}

func (p *past) compareOffsets(data string, time int64) {
	from, known := parseOffset(p.data)
	to, valid := parseOffset(data)
	if !known || !valid || to >= from {
		return
	}
	p.events = cmp.Or(p.events, &events{})
	p.rewindCount++
	p.rewinds = append(p.rewinds, facts.Rewind{From: from, To: to, Time: time, AfterRemoval: p.removed})
	if len(p.rewinds) > limits.Rewinds {
		least := slices.MinFunc(p.rewinds, func(a, b facts.Rewind) int { return cmp.Compare(a.From-a.To, b.From-b.To) })
		i := slices.Index(p.rewinds, least)
		p.rewinds = slices.Delete(p.rewinds, i, i+1)
	}
}

// retentionKeys are the settings whose changes are remembered, as a topic names them.
var retentionKeys = []string{"cleanup.policy", "retention.ms", "retention.bytes", "local.retention.ms", "local.retention.bytes"}

func (p *past) compareSettings(before, after string, time int64) {
	from, _ := parseSettings(before)
	to, _ := parseSettings(after)
	for _, key := range retentionKeys {
		if p.kind == brokerSettings {
			key = "log." + key
		}
		if strings.TrimSpace(from[key]) != strings.TrimSpace(to[key]) {
			p.events = cmp.Or(p.events, &events{})
			p.changes = append(p.changes, facts.SettingChange{Key: key, From: from[key], To: to[key], Time: time})
			p.changes = p.changes[max(len(p.changes)-limits.ZooKeeperChanges, 0):]
		}
	}
}
