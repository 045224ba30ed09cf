package workload

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment/facts"
)

const day = 24 * Hour

// Growth is one way for a KRaft broker to be large.
type Growth struct {
	// Unit names what there are many of.
	Unit string
	fill func(b *broker, n int)
}

// The ways to be large.
var (
	// Topics have one partition of three segments, and an override each.
	Topics = Growth{"topics", manyTopics}
	// Segments lie in one partition, and half of them have expired.
	Segments = Growth{"segments", func(b *broker, n int) { manySegments(b, n, false) }}
	// Unindexed is Segments without any index, as in a copy of the .log files alone.
	Unindexed = Growth{"unindexed segments", func(b *broker, n int) { manySegments(b, n, true) }}
	// Groups have a commit in each of ten partitions.
	Groups = Growth{"groups", manyGroups}
	// Metadata has topics of ten partitions on other brokers, and as many that were deleted.
	Metadata = Growth{"topics elsewhere", muchMetadata}
)

// Broker returns a folder with the log directory data and its server.properties. The broker last
// wrote at Epoch.
func (s Store) Broker(g Growth, n int) (string, error) {
	return s.Dir(fmt.Sprint(n, " ", g.Unit), func(dir string) error {
		const metadataVersion, properties = 21, "node.id=1\nprocess.roles=broker,controller\nlog.retention.hours=168\n"
		b := &broker{Dir: logtest.Dir{NodeID: 1, ModTime: Epoch}}
		b.log(wiretest.Framed(12, 0).Text("metadata.version").Int16(metadataVersion).End())
		g.fill(b, n)
		b.partition(facts.MetadataTopic, wire.UUID{15: 1}, 0, inBatches(b.metadata))
		if err := b.Write(filepath.Join(dir, "data")); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "server.properties"), []byte(properties), 0o600)
	})
}

// broker is a log directory in the making.
type broker struct {
	logtest.Dir
	metadata []logtest.Record
	topics   uint64
}

func (b *broker) log(value []byte) { b.metadata = append(b.metadata, logtest.Record{Value: value}) }

// topic creates a topic in the metadata log, with its partitions on one node.
func (b *broker) topic(name string, partitions, node int32, key, value string) (id wire.UUID) {
	const topicResource = 2
	b.topics++
	id[0] = 7
	binary.BigEndian.PutUint64(id[8:], b.topics)
	b.log(wiretest.Topic(name, id))
	b.log(wiretest.Config(topicResource, name, key, value))
	for number := range partitions {
		b.log(wiretest.Partition(id, number, node))
	}
	return id
}

func (b *broker) partition(topic string, id wire.UUID, number int32, segments ...logtest.Segment) {
	b.Partitions = append(b.Partitions, logtest.Partition{
		Topic: topic, TopicID: id.String(), Number: number, Segments: segments, Omit: []string{logtest.SnapshotFiles},
	})
}

// aged returns a segment of one record.
func aged(ms int64) logtest.Segment {
	return logtest.Segment{Batches: []logtest.Batch{{Timestamp: Epoch - ms, Records: logtest.Records(1, 100)}}, ModTime: Epoch - max(ms, 0)}
}

func inBatches(records []logtest.Record) logtest.Segment {
	s := logtest.Segment{ModTime: Epoch}
	for part := range slices.Chunk(records, 500) {
		s.Batches = append(s.Batches, logtest.Batch{Timestamp: Epoch, Records: part})
	}
	return s
}

func manyTopics(b *broker, n int) {
	for i := range int64(n) {
		name, key, value := fmt.Sprintf("tenant-%06d.events", i), "retention.ms", fmt.Sprint(5*day+i*1000)
		segments := []logtest.Segment{aged(9 * day), aged(2 * day), aged(1000)}
		switch i % 10 {
		case 0:
			segments[0], segments[1] = aged(-900*day), aged(9*day)
		case 1:
			key, value = "cleanup.policy", "compact"
		case 2:
			value = "-1"
		}
		b.partition(name, b.topic(name, 1, 1, key, value), 0, segments...)
	}
}

func manySegments(b *broker, n int, unindexed bool) {
	segments := make([]logtest.Segment, n)
	for i := range segments {
		segments[i] = aged(14 * day * int64(n-i) / int64(n))
		segments[i].NoIndex, segments[i].NoTimeIndex = unindexed, unindexed
	}
	b.partition("tiny", b.topic("tiny", 1, 1, "segment.ms", "1000"), 0, segments...)
}

func manyGroups(b *broker, n int) {
	const partitions, offsetsPartitions = 10, 50
	events := b.topic("events", partitions, 1, "cleanup.policy", "delete")
	for number := range int32(partitions) {
		b.partition("events", events, number, aged(9*day), aged(2*day), aged(day), aged(1000))
	}
	var commits [offsetsPartitions][]logtest.Record
	for i := range int64(n) {
		name := fmt.Sprint("console-consumer-", i)
		log := &commits[coordinator.PartitionFor(name, offsetsPartitions)]
		for number := range int32(partitions) {
			*log = append(*log, logtest.Record{
				Key:   wiretest.Classic().Int16(1).Text(name).Text("events").Int32(number).Data(),
				Value: wiretest.Classic().Int16(3).Int64(i % 4).Int32(0).Text("").Int64(Epoch).Data(),
			})
		}
	}
	offsets := b.topic(facts.OffsetsTopic, offsetsPartitions, 1, "cleanup.policy", "compact")
	for number, records := range commits {
		b.partition(facts.OffsetsTopic, offsets, int32(number), inBatches(records))
	}
}

func muchMetadata(b *broker, n int) {
	b.partition("mine", b.topic("mine", 1, 1, "cleanup.policy", "delete"), 0, aged(9*day), aged(1000))
	for i := range int64(n) {
		b.topic(fmt.Sprintf("tenant-%07d", i), 10, 2, "retention.ms", fmt.Sprint(day+i))
		b.log(wiretest.RemoveTopic(b.topic(fmt.Sprintf("former-%07d", i), 1, 2, "retention.ms", fmt.Sprint(day+i))))
	}
}
