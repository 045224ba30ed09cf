package index_test

import (
	"fmt"

	"github.com/kseg/kseg/index"
)

func ExampleOffsets_Lookup() {
	file := []byte{
		0, 0, 0, 30, 0, 0, 0x10, 0x40,
		0, 0, 0, 61, 0, 0, 0x20, 0x80,
		0, 0, 0, 0, 0, 0, 0, 0, // preallocated
	}
	const baseOffset, logBytes = 1000, 10_000
	offsets := index.NewOffsets(file, baseOffset).Valid(logBytes)
	fmt.Printf("%d entries; %+v\n", offsets.Len(), offsets.Lookup(1050))
	// Output: 2 entries; {Offset:1030 Position:4160}
}
