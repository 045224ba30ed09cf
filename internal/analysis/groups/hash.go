package groups

import (
	"math"
	"unicode/utf16"
)

// PartitionFor returns which of the given number of partitions of __consumer_offsets holds a group.
func PartitionFor(group string, partitions int32) int32 { return hash(group) % partitions }

// hash is the absolute value of Java's String.hashCode, with 0 for the one value that has none.
func hash(s string) int32 {
	var h int32
	for _, unit := range utf16.Encode([]rune(s)) {
		h = 31*h + int32(unit)
	}
	if h == math.MinInt32 {
		return 0
	}
	return max(h, -h)
}
