package inspect_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/kseg/kseg/segment/inspect"
)

func Example() {
	snap, err := inspect.Load(context.Background(), []string{"../../fixtures/demo/data"}, inspect.LoadOptions{
		ConfigFiles: []string{"../../fixtures/demo/server.properties"},
		Topics:      []string{"gps-*"},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := inspect.Retention(snap, inspect.Options{Now: time.Date(2026, 12, 25, 14, 6, 0, 0, time.UTC)})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range report.Partitions {
		fmt.Println(p.Topic, p.Partition, p.Segments[0].Verdict, p.Segments[1].Reason, p.Segments[2].Reason)
	}
	// Output:
	// gps-pings 0 delete within-limits within-limits
	// gps-pings 1 delete future-timestamp blocked
}
