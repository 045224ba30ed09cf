package finding

import "github.com/kseg/kseg/segment/facts"

// The findings about how a large topic is written.
var (
	TrafficSurge = space.declare("traffic-surge", facts.Info,
		"A large topic is being written at least three times as fast as before. It is a warning on a disk that fills.",
		"kseg traffic names the producers. Stop the one at fault, or give its client a producer_byte_rate quota.")
	Uncompressed = space.declare("uncompressed", facts.Info,
		"Most of a large topic is not compressed, and a sample of it compresses well.",
		"Set compression.type in its producers, or on the topic. kseg traffic --recompress compares codecs.")
	OneRecordBatches = space.declare("one-record-batches", facts.Info,
		"Most of a large topic is in batches of one record. Each has a 61-byte header, and is compressed alone.",
		"Raise linger.ms and batch.size in its producers, and do not flush or wait after each record.")
)
