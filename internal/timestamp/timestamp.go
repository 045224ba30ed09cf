// Package timestamp tells what is wrong with a record's timestamp.
package timestamp

// Kind is a kind of timestamp.
type Kind uint8

// The kinds of timestamp.
const (
	Plausible    Kind = iota
	Missing           // negative: the producer gave none
	Seconds           // epoch seconds given as milliseconds, which lands in January 1970
	Backdated         // much older than its time of writing
	Future            // later than its time of writing
	Microseconds      // epoch microseconds given as milliseconds
	Nanoseconds       // epoch nanoseconds given as milliseconds
)

const (
	// Skew is how far ahead a producer's clock may run. It is what Kafka 4 accepts by default.
	Skew = 60 * 60 * 1000
	// Lag is how much older than the records before it a record must be to count as backdated.
	Lag = 24 * Skew

	// The years 2001 to 2100 in epoch seconds: the dates that a wrong unit is recognised for.
	earliest, latest = 1e9, 4102444800
)

// Of classifies a timestamp. It was written no later than before, and no earlier than after,
// which is 0 if nothing is known.
func Of(timestamp, after, before int64) Kind {
	inUnit := func(perSecond int64) bool { return timestamp/perSecond >= earliest && timestamp/perSecond < latest }
	switch {
	case timestamp < 0:
		return Missing
	case inUnit(1):
		return Seconds
	case inUnit(1e6):
		return Microseconds
	case inUnit(1e9):
		return Nanoseconds
	case timestamp-Skew > before:
		return Future
	case timestamp < after-Lag:
		return Backdated
	}
	return Plausible
}

// Ahead reports whether the kind lies in the future, where it blocks retention.
func (k Kind) Ahead() bool { return k >= Future }

// WrittenBefore returns the latest time at which a file can have been written, from its mtime and
// the time at which it was seen. An mtime from before Kafka existed is no evidence.
func WrittenBefore(modTime, seenAt int64) int64 {
	if modTime < earliest*1000 {
		return seenAt
	}
	return min(modTime, seenAt)
}
