package coordinator

import (
	"github.com/kseg/kseg/internal/format/wire"
)

// Status is the state of a transactional id.
type Status int8

// The states of a transactional id.
const (
	Empty Status = iota
	Ongoing
	PrepareCommit
	PrepareAbort
	CompleteCommit
	CompleteAbort
	Dead
	PrepareEpochFence
)

var statusNames = []string{
	"Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort", "Dead", "PrepareEpochFence",
}

// Transaction is what the coordinator knows of a transactional id.
type Transaction struct {
	ProducerID    int64
	ProducerEpoch int16
	TimeoutMs     int32
	Status        Status
	// Topics are those that the current transaction has joined.
	Topics []TopicPartitions
	// Start is -1 if no transaction has begun.
	LastUpdate, Start int64
}

// TopicPartitions is some partitions of one topic.
type TopicPartitions struct {
	Topic      string
	Partitions []int32
}

// ParseTransactionalID decodes the key of a record of __transaction_state. The id is part of the input.
func ParseTransactionalID(key []byte) ([]byte, error) {
	r := wire.NewReader(key)
	if _, _, err := Transactions.readType(&r); err != nil {
		return nil, err
	}
	id := r.Text()
	return id, r.Finish()
}

// ParseTransaction decodes the value of a record of __transaction_state.
func ParseTransaction(value []byte) (Transaction, error) {
	r := wire.NewReader(value)
	if _, err := readVersion(&r, &transactionValue); err != nil {
		return Transaction{}, err
	}
	t := Transaction{ProducerID: r.Int64(), ProducerEpoch: r.Int16(), TimeoutMs: r.Int32(), Status: Status(r.Int8())}
	for n := r.NullableLen(); n > 0 && r.Err() == nil; n-- {
		t.Topics = append(t.Topics, TopicPartitions{string(r.Text()), r.Int32s()})
		r.SkipTags()
	}
	t.LastUpdate, t.Start = r.Int64(), r.Int64()
	r.SkipTags()
	return t, r.Finish()
}
