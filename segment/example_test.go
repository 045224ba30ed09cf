package segment_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func ExampleFile_View() {
	f, err := segment.Open("../fixtures/demo/data/orders-0/00000000000000000000.log", segment.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	err = f.View(context.Background(), func(c *segment.Cursor) error {
		for c.SeekOffset(5); c.Next(); {
			r := c.Records()
			for r.Next() {
				if rec := r.Record(); rec.Offset >= 5 {
					fmt.Println("offset", rec.Offset, "has a value:", rec.Value != nil)
					return nil
				}
			}
			if r.Err() != nil {
				return c.Locate(r.Err())
			}
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// offset 5 has a value: true
	// <nil>
}

func ExampleFile_Summarize() {
	f, err := segment.Open("../fixtures/demo/data/orders-0/00000000000000000000.log", segment.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	scan, err := f.Summarize(context.Background(), facts.DepthFull)
	fmt.Println(scan.BadCRCs, scan.ValidBytes == f.Size(), err)
	// Output: 0 true <nil>
}
