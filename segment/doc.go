// Package segment reads one Kafka log segment on disk: it summarises it, iterates over its batches
// and seeks in it. It never writes and takes no lock.
//
// [Open] gives a [File], and [File.View] lends a [Cursor] on it. Batches, keys and values are slices
// of a memory mapping or of a reused buffer, so reading copies nothing and allocates nothing. In
// return they are valid only until the cursor moves, and only on the goroutine of the view: Clone
// what must last. [Walk] reads one segment on several cores.
//
// A File sees the length that the log had when it was opened. If a broker truncates the log
// meanwhile, the view ends with [ErrShrunk]. Indexes are hints that are checked against the log:
// if they are missing, preallocated or stale, a seek only takes longer.
package segment
