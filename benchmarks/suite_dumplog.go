package main

import (
	"fmt"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/testutil/logtest"
)

// dumpLogRows runs kseg dump-log and kafka-dump-log with the same flags on 200 MB of records.
func dumpLogRows(e *env) (rows []measure.Row) {
	if e.gate {
		return nil
	}
	for _, l := range []workload.Log{
		{Shape: workload.Small, Codec: logtest.None, Bytes: 200e6},
		{Shape: workload.Medium, Codec: logtest.None, Bytes: 200e6},
		{Shape: workload.Medium, Codec: logtest.Zstd, Bytes: 200e6},
	} {
		path := e.log(l)
		row := func(work string, args ...string) measure.Row {
			return measure.Row{
				Name:   fmt.Sprintf("%s, %s, %s", work, l.Shape.Name, l.Codec),
				Kseg:   e.kseg(append([]string{"dump-log"}, args...)...),
				Peers:  []measure.Peer{{Contender: e.dumpLog(args...), Target: 25}},
				Inputs: []string{path},
			}
		}
		rows = append(rows, row("batch lines", "--files", path), row("`--print-data-log`", "--files", path, "--print-data-log"))
	}
	return rows
}
