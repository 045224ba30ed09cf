package record

import "strconv"

// NoTimestamp is Kafka's value for a record or batch without a timestamp.
const NoTimestamp int64 = -1

// The bits of a batch's attributes. Legacy batches have only the first two.
const (
	attrCodec         = 0x07
	attrLogAppendTime = 0x08
	attrTransactional = 0x10
	attrControl       = 0x20
	attrDeleteHorizon = 0x40
)

// Codec is the compression of a batch.
type Codec uint8

// The codecs, with Kafka's numbers.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// String returns the name that compression.type uses.
func (c Codec) String() string {
	if c > Zstd {
		return "unknown(" + strconv.Itoa(int(c)) + ")"
	}
	return [...]string{"none", "gzip", "snappy", "lz4", "zstd"}[c]
}

// TimestampType says whose clock gave the timestamps of a batch.
type TimestampType uint8

// The types of timestamp.
const (
	NoTimestampType TimestampType = iota // magic 0
	CreateTime                           // the producer's
	LogAppendTime                        // the broker's
)

// String returns Kafka's name for the type.
func (t TimestampType) String() string {
	switch t {
	case CreateTime:
		return "CreateTime"
	case LogAppendTime:
		return "LogAppendTime"
	default:
		return "NoTimestampType"
	}
}
