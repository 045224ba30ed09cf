package record

import "errors"

// Errors of parsing. They may be wrapped with details, so test them with [errors.Is].
var (
	// ErrTruncated means that a batch passes the end of the data, as after a torn write.
	ErrTruncated = errors.New("truncated batch")
	// ErrSize means that a batch states a size below the least for its format.
	ErrSize = errors.New("impossible batch size")
	// ErrMagic means that the format is none of 0, 1 and 2.
	ErrMagic = errors.New("unknown magic")
	// ErrChecksum means that the stored CRC is not that of the bytes.
	ErrChecksum = errors.New("checksum mismatch")
	// ErrCompression means that the codec is unknown, or cannot decode the payload.
	ErrCompression = errors.New("cannot decompress")
	// ErrRecord means that the records do not fit their stated lengths or their count.
	ErrRecord = errors.New("malformed record")
	// ErrInflateLimit means that the records pass [Reader.InflateLimit] when decompressed. It is no
	// sign of damage.
	ErrInflateLimit = errors.New("batch inflates beyond the limit")
)

// Oddities that [Reader.Warning] reports.
var (
	// ErrPartialMessage means that a wrapper ends within a message. Kafka drops it without notice.
	ErrPartialMessage = errors.New("compressed legacy batch ends within a message")
	// ErrDependentBlocks means that the blocks of an LZ4 frame refer to each other. Kafka cannot
	// read such a batch.
	ErrDependentBlocks = errors.New("lz4 frame has dependent blocks")
)
