package logdir_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kseg/kseg/segment/logdir"
)

func ExampleLog_Read() {
	ctx := context.Background()
	snap, err := logdir.Load(ctx, []string{"../../fixtures/demo/data/orders-0"}, logdir.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range snap.Brokers[0].Partitions() {
		records, err := logdir.OpenLog(ctx, p, logdir.ReadOptions{View: logdir.Committed})
		if err != nil {
			log.Fatal(err)
		}
		err = records.Read(ctx, 215, 217, func(c *logdir.Cursor) error {
			fmt.Println(p.Name(), c.Record().Offset)
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// orders-0 215
	// orders-0 216
}
