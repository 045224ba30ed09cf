package kraft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/segment/facts"
)

// Replay builds the cluster's state from metadata records: first a snapshot's, then the log's from
// where the snapshot ends.
type Replay struct {
	cluster cluster
	// held are the changes of an open metadata transaction.
	held          []*change
	inTransaction bool
	incomplete    bool
	// brokersUnknown is set once a record about a broker could not be read.
	brokersUnknown bool
	skipped        int
}

// NewReplay returns a replay of an empty cluster.
func NewReplay() *Replay { return &Replay{cluster: newCluster()} }

// Apply replays the value of the next record that is not a control record.
//
// A record of an unknown type or version is skipped and counted. If it, or a malformed record, may
// have changed what the replay keeps, the result becomes incomplete and the error says why. The
// replay can go on after an error.
func (r *Replay) Apply(value []byte) error {
	f, err := openFrame(value)
	if err == nil {
		if _, err = f.lookUp(metadataTypes); err == nil && (needed(f.kind) || aboutBrokers(f.kind)) {
			err = r.apply(&f)
		}
		if err != nil && !needed(f.kind) {
			r.skipped, r.brokersUnknown = r.skipped+1, r.brokersUnknown || aboutBrokers(f.kind)
			return nil
		}
	}
	if err != nil {
		r.incomplete = true
		if errors.Is(err, wire.ErrUnknownVersion) {
			r.skipped++
		}
	}
	return err
}

func needed(kind int) bool {
	switch kind {
	case typeTopic, typePartition, typeConfig, typePartitionChange, typeRemoveTopic, typeFeatureLevel,
		typeBeginTransaction, typeEndTransaction, typeAbortTransaction:
		return true
	}
	return false
}

// aboutBrokers reports whether a record bears on the brokers' standing, and on no verdict.
func aboutBrokers(kind int) bool {
	switch kind {
	case typeRegisterBroker, typeUnregisterBroker, typeFenceBroker, typeUnfenceBroker, typeBrokerChange, typeClearELR:
		return true
	}
	return false
}

func (r *Replay) apply(f *frame) error {
	switch f.kind {
	case typeBeginTransaction:
		if r.inTransaction {
			r.held = nil
			return errors.New("a metadata transaction begins inside another")
		}
		r.inTransaction = true
	case typeEndTransaction:
		for _, c := range r.held {
			r.cluster.apply(c)
		}
		r.held, r.inTransaction = nil, false
	case typeAbortTransaction:
		r.held, r.inTransaction = nil, false
	default:
		c, err := readChange(*f)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", metadataTypes[f.kind].name, err)
		case r.inTransaction:
			r.held = append(r.held, c)
		default:
			r.cluster.apply(c)
		}
	}
	return nil
}

// EndSnapshot says that the records so far were a snapshot's, and that the log's follow.
func (r *Replay) EndSnapshot() {
	r.cluster.history.Since = r.cluster.now
	for name := range r.cluster.topicSettings {
		r.cluster.inSnapshot[name] = true
	}
}

// Gap says that records are missing at this point. An open transaction is dropped, since its end
// may be among them, and the result becomes incomplete.
func (r *Replay) Gap() { r.held, r.inTransaction, r.incomplete = nil, false, true }

// Metadata ends the replay and returns the state, without the changes of a transaction that is
// still open. Path, EndOffset and LastWrite are left for the caller, who has seen the files.
func (r *Replay) Metadata() *facts.Metadata {
	if r.brokersUnknown {
		clear(r.cluster.brokers)
	}
	byID := func(a, b facts.Registration) int { return cmp.Compare(a.ID, b.ID) }
	return &facts.Metadata{
		Brokers:         slices.SortedFunc(maps.Values(r.cluster.brokers), byID),
		Deleted:         slices.Sorted(slices.Values(r.cluster.deleted)),
		History:         r.cluster.timedHistory(),
		Abridged:        r.cluster.abridged,
		Incomplete:      r.incomplete,
		Level:           r.cluster.level,
		Skipped:         r.skipped,
		Topics:          r.cluster.sortedTopics(r.incomplete),
		ClusterDefaults: r.cluster.brokerSettings[""],
		BrokerSettings:  r.cluster.settingsByNode(),
	}
}
