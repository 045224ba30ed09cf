package traffic

import "github.com/kseg/kseg/segment/facts"

// Report says who wrote what to each topic, and when.
type Report struct {
	Now  int64  `json:"now"`
	From *int64 `json:"from,omitempty"`
	To   *int64 `json:"to,omitempty"`
	// FromScan is set if a scan file stood in for the logs, so that only segments were counted.
	FromScan bool  `json:"fromScan,omitempty"`
	Bytes    int64 `json:"bytes"`
	// OtherReplicas counts the further copies of partitions, which are left out of every figure.
	OtherReplicas int `json:"otherReplicas"`
	// Recompress is the compression.type that the topics' estimates are for.
	Recompress string `json:"recompress,omitempty"`
	// Topics are ordered by bytes.
	Topics []Topic `json:"topics"`
	// Growth has each broker that was read twice.
	Growth   []Growth        `json:"growth,omitempty"`
	Findings []facts.Finding `json:"findings"`
}

// Topic is the traffic of one topic.
type Topic struct {
	Topic     string `json:"topic"`
	ClusterID string `json:"clusterId,omitempty"`
	Bytes     int64  `json:"bytes"`
	// Batches is nil for a scan file.
	*Batches
	Timeline Timeline `json:"timeline"`
	// Change is nil if the rate was steady, or too little was written to tell.
	Change     *Change     `json:"change,omitempty"`
	Partitions []Partition `json:"partitions"`
	// Skew is the bytes of the largest partition divided by those of the average one.
	Skew     float64   `json:"skew"`
	Contents *Contents `json:"deep,omitempty"`
	*Recompressed
}

// Counts is an amount of traffic. A transaction marker is a batch of one record.
type Counts struct {
	Bytes   int64 `json:"bytes"`
	Batches int64 `json:"batches,omitempty"`
	Records int64 `json:"records,omitempty"`
}

func (c *Counts) add(other Counts) {
	c.Bytes, c.Batches, c.Records = c.Bytes+other.Bytes, c.Batches+other.Batches, c.Records+other.Records
}

// Batches is what the headers of a topic's batches say.
type Batches struct {
	Count   int64 `json:"batches"`
	Records int64 `json:"records"`
	// Markers counts the batches that end a transaction, and OneRecord the others with one record.
	Markers   int64 `json:"markerBatches"`
	OneRecord int64 `json:"oneRecordBatches"`
	// OverheadBytes is the length of the batch headers.
	OverheadBytes int64 `json:"overheadBytes"`
	// UndatedBytes have no timestamp or an impossible one, and are not in the timeline.
	UndatedBytes int64   `json:"undatedBytes"`
	Codecs       []Codec `json:"codecs"`
	// Producers are the largest ones, in order, of ProducerCount.
	Producers     []Producer `json:"producers"`
	ProducerCount int64      `json:"producerCount"`
	// ProducerErrorBytes is the most that a producer's bytes can be too low by. It is 0 unless there
	// were too many producers to remember, and then ProducerCount is an estimate too.
	ProducerErrorBytes int64 `json:"producerErrorBytes"`

	transactional bool // some batch belongs to a transaction
}

// RecordsPerBatch returns the average, without transaction markers.
func (b *Batches) RecordsPerBatch() float64 {
	return float64(b.Records-b.Markers) / float64(max(b.Count-b.Markers, 1))
}

// Codec is the batches with one compression.
type Codec struct {
	Codec string `json:"codec"`
	Counts
}

// NoProducerID stands for all the producers that are neither idempotent nor transactional.
const NoProducerID = -1

// Producer is what was written under one producer id.
type Producer struct {
	ProducerID      int64  `json:"producerId"`
	TransactionalID string `json:"transactionalId,omitempty"`
	Counts
}

// Partition is one partition's part of a topic.
type Partition struct {
	Partition int32 `json:"partition"`
	Bytes     int64 `json:"bytes"`
}

// Timeline is traffic by the timestamps of the batches. Intervals without any are left out.
type Timeline struct {
	IntervalMs int64   `json:"intervalMs"`
	Points     []Point `json:"points"`
}

// Point is the traffic of the interval that starts at Time.
type Point struct {
	Time int64 `json:"time"`
	Counts
}

// Change is the moment at which a topic's rate changed most.
type Change struct {
	At int64 `json:"at"`
	// Until is when the new rate ended. It is absent if that lasts to the end of the data.
	Until int64 `json:"until,omitempty"`
	// Before and After are the two rates in bytes a second, and Factor is After divided by Before.
	Before float64 `json:"bytesPerSecondBefore"`
	After  float64 `json:"bytesPerSecondAfter"`
	Factor float64 `json:"factor"`
	// Bytes were written at the new rate. AddedBytes of them are beyond the old one; after a fall that is negative.
	Bytes      int64 `json:"bytes"`
	AddedBytes int64 `json:"addedBytes"`
	// Producers are those that account for most of AddedBytes, in order.
	Producers []Contribution `json:"producers,omitempty"`
	// Approximate is set if their figures come from a sample, or from a sketch that overflowed.
	Approximate bool `json:"approximate,omitempty"`

	// The old rate was measured from since to At, and the new one from At to end.
	since, end int64
}

// Contribution is one producer's part in a [Change].
type Contribution struct {
	ProducerID      int64  `json:"producerId"`
	TransactionalID string `json:"transactionalId,omitempty"`
	Bytes           int64  `json:"bytes"`
	AddedBytes      int64  `json:"addedBytes"`
}

// Contents is what a topic's records hold. A record's size is that of its key and value, uncompressed.
type Contents struct {
	Records    int64 `json:"records"`
	Bytes      int64 `json:"bytes"`
	NullKeys   int64 `json:"nullKeys"`
	Tombstones int64 `json:"tombstones"`
	Sizes      Sizes `json:"recordSizes"`
	// HeaviestKeys are ordered by bytes, which are off by KeyErrorBytes at most.
	HeaviestKeys  []Key    `json:"heaviestKeys"`
	KeyErrorBytes int64    `json:"keyErrorBytes"`
	DistinctKeys  Estimate `json:"distinctKeys"`
	// Repeated counts the records with the key and the value of an earlier one.
	Repeated Estimate `json:"repeatedRecords"`
}

// Estimate is a count that is off by no more than Error, in 997 cases of 1,000.
type Estimate struct {
	Count int64 `json:"count"`
	Error int64 `json:"error"`
}

// Sizes is the spread of record sizes. The percentiles are up to an eighth too high.
type Sizes struct {
	Median int64 `json:"p50"`
	P90    int64 `json:"p90"`
	P99    int64 `json:"p99"`
	Max    int64 `json:"max"`
}

// Key is the records with one key. Of a long key, only the start is kept.
type Key struct {
	Key     []byte `json:"keyBase64"`
	Length  int    `json:"keyLength"`
	Bytes   int64  `json:"bytes"`
	Records int64  `json:"records"`
}

// Recompressed is what a topic's batches would take under another compression.type.
type Recompressed struct {
	RecompressedBytes int64 `json:"recompressedBytes"`
	// FullerBatchesBytes is the same if producers also gathered [FullBatchBytes] of records in a batch.
	FullerBatchesBytes int64 `json:"fullerBatchesBytes"`
	SampledBytes       int64 `json:"sampledBytes"`
	// Command sets the compression.type. It is absent if that would save nothing, or cannot be set.
	Command string `json:"recompressCommand,omitempty"`
}

// Growth is what changed on one broker between two readings.
type Growth struct {
	BrokerID *int32 `json:"brokerId"`
	From     int64  `json:"from"`
	To       int64  `json:"to"`
	// Topics are ordered by GrownBytes.
	Topics []TopicGrowth `json:"topics"`
}

// TopicGrowth compares the length of one topic's logs at two readings.
type TopicGrowth struct {
	Topic       string `json:"topic"`
	BytesBefore int64  `json:"bytesBefore"`
	BytesAfter  int64  `json:"bytesAfter"`
	GrownBytes  int64  `json:"grownBytes"`
	// NewOffsets counts the offsets that the logs have advanced by. NewBytes of them are still there.
	NewOffsets int64 `json:"newOffsets"`
	NewBytes   int64 `json:"newBytes"`
}
