package facts_test

import (
	"fmt"

	"github.com/kseg/kseg/segment/facts"
)

func ExampleBroker_Partitions() {
	broker := facts.Broker{Dirs: []facts.Dir{{Path: "/data", Partitions: []facts.Partition{
		{Topic: "orders", Number: 3, Segments: []facts.Segment{{Bytes: 700}, {BaseOffset: 12, Bytes: 300}}},
	}}}}
	for dir, p := range broker.Partitions() {
		fmt.Println(dir.Path, p.Name(), p.Bytes())
	}
	// Output: /data orders-3 1000
}
