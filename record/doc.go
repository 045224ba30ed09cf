// Package record reads Kafka's batches and records from a byte slice, without copying and without
// I/O. It serves all three formats (magic 0, 1 and 2), which may alternate within one file.
//
// [ParseBatch] checks the bounds of a batch once, so its accessors cannot fail. The checksum is a
// separate step, [Batch.CheckCRC], so that a damaged batch can still be shown. A [Reader] yields
// the records of one batch after another, and allocates nothing once its buffer has grown.
//
// Every entry of a log starts alike, with big-endian integers:
//
//	byte   0       8     12                      16
//	       offset  size  leader epoch (magic 2)  magic ...
//	                     CRC (magic 0 and 1)
//
// An entry of magic 0 or 1 is called a legacy batch here. It is one message; if it is compressed,
// its value holds further messages, and it is called a wrapper.
package record
