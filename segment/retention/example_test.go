package retention_test

import (
	"fmt"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

func ExamplePlan() {
	dated := func(base, timestamp int64) facts.Segment {
		return facts.Segment{BaseOffset: base, Bytes: 1000, HasIndex: true, TimeIndex: facts.Present, IndexTimestamp: timestamp}
	}
	partition := &facts.Partition{
		Marker:        facts.MarkerJSON,
		HighWatermark: facts.Checkpoint{State: facts.Present, Offset: 300},
		Segments:      []facts.Segment{dated(0, 1000), dated(100, 9000), dated(200, 2000), {BaseOffset: 300, HasIndex: true}},
	}
	result := retention.Plan(partition, retention.Policy{Delete: true, Ms: retention.At(5000)}, 10000)
	for i, decision := range result.Segments {
		fmt.Println(partition.Segments[i].BaseOffset, decision.Verdict, decision.Reason)
	}
	fmt.Println("segment", result.Segments[2].BlockedBy, "blocks until", result.Segments[2].DeletableAt)
	// Output:
	// 0 delete time
	// 100 keep within-limits
	// 200 keep blocked
	// 300 keep empty-active
	// segment 100 blocks until 14001
}
