package record_test

import (
	"fmt"
	"log"
	"os"

	"github.com/kseg/kseg/record"
)

func Example() {
	data, err := os.ReadFile("../fixtures/demo/data/orders-0/00000000000000000000.log")
	if err != nil {
		log.Fatal(err)
	}
	batch, err := record.ParseBatch(data) // the next batch starts at batch.Size()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("magic", batch.Magic(), "valid", batch.ValidCRC())

	var r record.Reader
	if r.Reset(batch); r.Next() {
		fmt.Println("first offset", r.Record().Offset)
	}
	// Output:
	// magic 2 valid true
	// first offset 0
}
