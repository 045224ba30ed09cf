package logdir_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kseg/kseg/segment/logdir"
)

func ExampleLoad() {
	onlyOrders := func(topic string, _ int32) bool { return topic == "orders" }
	snap, err := logdir.Load(context.Background(), []string{"../../fixtures/demo"}, logdir.Options{Select: onlyOrders})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range snap.Brokers[0].Partitions() {
		fmt.Println(p.Name(), "has", len(p.Segments), "segments")
	}
	// Output:
	// orders-0 has 4 segments
	// orders-1 has 4 segments
}
