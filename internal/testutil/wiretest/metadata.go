package wiretest

import "github.com/kseg/kseg/internal/format/wire"

// The resource types of a Config record.
const (
	TopicResource  = 2
	BrokerResource = 4
)

// Topic returns the metadata record that creates a topic.
func Topic(name string, id wire.UUID) []byte { return Framed(2, 0).Text(name).UUID(id).End() }

// RemoveTopic returns the metadata record that deletes a topic.
func RemoveTopic(id wire.UUID) []byte { return Framed(9, 0).UUID(id).End() }

// Partition returns the metadata record that creates a partition. All replicas are in sync, and
// the first leads.
func Partition(topic wire.UUID, number int32, replicas ...int32) []byte {
	return Framed(3, 0).Int32(number).UUID(topic).Int32s(replicas...).Int32s(replicas...).Int32s().Int32s().
		Int32(replicas[0]).Int32(0).Int32(0).End()
}

// Config returns the metadata record that sets a key of a topic or broker.
func Config(resource int8, name, key, value string) []byte {
	return Framed(4, 0).Int8(resource).Text(name).Text(key).Text(value).End()
}

// NoOp returns the metadata record that an idle controller writes.
func NoOp() []byte { return Framed(20, 0).End() }

// The states of a remote segment.
const (
	CopyStarted = iota
	CopyFinished
	DeleteStarted
	DeleteFinished
)

// RemoteSegment identifies a copy in remote storage.
type RemoteSegment struct {
	Topic       string
	TopicID, ID wire.UUID
	Partition   int32
}

// EpochStart is the first offset of a leader epoch.
type EpochStart struct {
	Epoch  int32
	Offset int64
}

func (s RemoteSegment) start(recordType int) Message {
	return Framed(recordType, 0).Text(s.Topic).UUID(s.TopicID).Int32(s.Partition).Tags().UUID(s.ID).Tags()
}

// Added returns the record that begins a copy of the offsets first to last. Without epochs, they
// all belong to epoch 0.
func (s RemoteSegment) Added(first, last int64, epochs ...EpochStart) []byte {
	if epochs == nil {
		epochs = []EpochStart{{0, first}}
	}
	m := s.start(0).Int64(first).Int64(last).Int32(1).Int64(1000).Int64(2000).Len(len(epochs))
	for _, e := range epochs {
		m = m.Int32(e.Epoch).Int64(e.Offset).Tags()
	}
	return m.Int32(4096).Len(-1).Int8(CopyStarted).End()
}

// Updated returns the record that moves a copy to another state.
func (s RemoteSegment) Updated(state int8) []byte {
	return s.start(1).Int32(1).Int64(3000).Len(-1).Int8(state).End()
}
