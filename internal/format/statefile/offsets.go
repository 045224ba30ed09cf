package statefile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// EncodeOffsets returns the content of any of the four offset checkpoints.
func EncodeOffsets(offsets map[TopicPartition]int64) []byte {
	out := fmt.Appendf(nil, "0\n%d\n", len(offsets))
	for _, key := range slices.SortedFunc(maps.Keys(offsets), func(a, b TopicPartition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	}) {
		out = fmt.Appendf(out, "%s %d %d\n", key.Topic, key.Number, offsets[key])
	}
	return out
}
