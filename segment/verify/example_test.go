package verify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kseg/kseg/segment/logdir"
	"github.com/kseg/kseg/segment/verify"
)

func ExampleBroker() {
	ctx := context.Background()
	snap, err := logdir.Load(ctx, []string{"../../fixtures/transactions/data"}, logdir.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := verify.Broker(ctx, &snap.Brokers[0], verify.Options{Deep: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range result.Partitions {
		for _, f := range p.Findings {
			fmt.Println(f.Severity, f.Path, f.Message)
		}
	}
	fmt.Println("starts:", *result.Start.Starts)
	// Output: starts: true
}
