package zookeeper

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/limits"
)

// The faults that the choice of files may explain.
var (
	// ErrLogsMissing means that the snapshot shows transactions that no log has.
	ErrLogsMissing = errors.New("transaction logs are missing")
	// ErrOtherLogs means that the snapshot and the logs come from different ZooKeepers.
	ErrOtherLogs = errors.New("the transaction logs do not belong to the snapshot")
)

// mostSnapshotsTried is how far ZooKeeper goes back for a whole snapshot.
const mostSnapshotsTried = 100

// Load builds the tree from one server's files: its newest whole snapshot, and the logs from there
// on. Unlike ZooKeeper, it notices if transactions are missing. If ctx ends, the tree has a Fault.
func Load(ctx context.Context, files []File) *Tree {
	l := loader{Tree: &Tree{history: history{nodes: map[string]*past{}}}}
	l.snapshots, l.logs = split(files)
	l.loadSnapshot(ctx)
	needed := firstNeeded(l.logs, l.Zxid+1)
	first := needed
	for room := int64(limits.ZooKeeperHistoryBytes); first > 0 && l.logs[first-1].Bytes <= room; first-- {
		room -= l.logs[first-1].Bytes
	}
	for _, log := range l.logs[first:needed] {
		l.log = log.Path
		l.OldDamage = cmp.Or(l.OldDamage, readLog(ctx, log, false, l.remember))
	}
	for i, log := range l.logs[needed:] {
		l.log = log.Path
		if fault := readLog(ctx, log, needed+i == len(l.logs)-1, l.replay); fault != nil {
			l.Fault = cmp.Or(l.Fault, fault)
			break
		}
	}
	l.Fault = cmp.Or(l.Fault, l.missingEnd())
	l.completeHistory(ctx, first)
	return l.Tree
}

type loader struct {
	*Tree
	snapshots, logs []File
	// base is the snapshot that was loaded. It has no path if there is none.
	base File
	// newest is the latest change of data in that snapshot, and reached the highest zxid that it shows.
	newest  stat
	reached int64
	// log is the path of the log that is being replayed.
	log string
}

func (l *loader) loadSnapshot(ctx context.Context) {
	for _, f := range slices.Backward(l.snapshots[max(len(l.snapshots)-mostSnapshotsTried, 0):]) {
		l.reset()
		l.newest, l.reached = stat{}, 0
		fault := readSnapshot(ctx, f, func(path, data []byte, at stat) error {
			// The nodes below /zookeeper get their stat from the server, and not from a transaction.
			if at.zxid > l.newest.zxid && !bytes.HasPrefix(path, []byte("/zookeeper/")) {
				l.newest = at
			}
			l.reached = max(l.reached, l.newest.zxid, at.childZxid)
			_, err := l.store(path, data, at.time, at.owner)
			return err
		})
		if fault == nil {
			l.enterAll()
			l.base, l.Zxid, l.Time = f, f.Zxid, l.newest.time
			return
		}
		l.Passed = cmp.Or(l.Passed, fault)
		if ctx.Err() != nil || errors.Is(fault.Err, errTreeTooLarge) || errors.Is(fault.Err, errSnapshotTooLarge) {
			l.Fault, l.Passed = fault, nil
			l.logs = nil
			break
		}
	}
	l.reset()
	l.newest, l.reached = stat{}, 0
}

// completeHistory reads the oldest snapshot from which the logs that were read go on.
func (l *loader) completeHistory(ctx context.Context, firstLog int) {
	if !l.history.needsSnapshot {
		return
	}
	if i := slices.IndexFunc(l.snapshots, func(f File) bool { return f.Zxid+1 >= l.logs[firstLog].Zxid }); i >= 0 {
		l.history.complete(ctx, l.snapshots[i])
	}
}

func (l *loader) remember(txn *transaction) error {
	if txn.zxid == l.newest.zxid && txn.time != l.newest.time {
		l.Fault = cmp.Or(l.Fault, &Fault{Path: l.log, Err: ErrOtherLogs})
	}
	return l.history.add(txn)
}

func (l *loader) replay(txn *transaction) error {
	if err := l.remember(txn); err != nil || txn.zxid <= l.base.Zxid {
		return err
	}
	if !follows(txn.zxid, l.Zxid) && l.Fault == nil {
		l.Fault = &Fault{Path: l.log,
			Err: fmt.Errorf("%w: nothing lies between 0x%x and 0x%x", ErrLogsMissing, l.Zxid, txn.zxid)}
		if l.base.Path == "" && l.Zxid == 0 {
			l.Fault.Err = fmt.Errorf("no usable snapshot was given, and the transaction logs begin only at 0x%x",
				txn.zxid)
		}
	}
	l.Zxid, l.Time = max(l.Zxid, txn.zxid), max(l.Time, txn.time)
	return l.apply(txn)
}

// follows reports whether no transaction can lie between two ids. The upper half of an id is the
// epoch of the leader, and the lower half counts from 1 within it.
func follows(zxid, last int64) bool {
	return zxid <= last+1 || zxid>>32 > last>>32 && counter(zxid) <= 1
}

func counter(zxid int64) int64 { return zxid & (1<<32 - 1) }

// missingEnd looks for signs that ZooKeeper went on after the last transaction that was read.
func (l *loader) missingEnd() *Fault {
	if len(l.snapshots) == 0 {
		return nil
	}
	newest := l.snapshots[len(l.snapshots)-1]
	reached := l.reached
	if counter(newest.Zxid) > 0 { // otherwise it only marks the start of an epoch
		reached = max(reached, newest.Zxid)
	}
	switch {
	case len(l.logs) == 0:
		return &Fault{Path: newest.Path, Err: fmt.Errorf("%w: there are only snapshots", ErrLogsMissing)}
	case reached > l.Zxid:
		return &Fault{Path: newest.Path,
			Err: fmt.Errorf("%w: they end at 0x%x, and this snapshot shows 0x%x", ErrLogsMissing, l.Zxid, reached)}
	case l.history.last < l.newest.zxid:
		return &Fault{Path: l.base.Path,
			Err: fmt.Errorf("%w: they end at 0x%x, before this snapshot", ErrLogsMissing, l.history.last)}
	}
	return nil
}
