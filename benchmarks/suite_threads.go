package main

import (
	"fmt"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
)

// threadRows reads every record of one segment on two threads.
func threadRows(e *env) []measure.Row {
	rows := []measure.Row{e.threadRow("100 MB, 200 B, none", readWorkload(workload.Small, logtest.None))}
	if e.gate {
		return rows
	}
	return append(rows,
		e.threadRow("1 GiB, 16 KB, none", workload.Gibibyte),
		e.threadRow("250 MB, 16 KB, zstd", workload.Log{Shape: workload.Medium, Codec: logtest.Zstd, Bytes: 250e6}))
}

func (e *env) threadRow(name string, l workload.Log) measure.Row {
	const one, bareOne, bareTwo = "kseg, one thread", "Bare loop, one", "Bare loop, two"
	path := e.log(l)
	kseg := func(name string, jobs int) measure.Contender {
		return measure.Func(name, func() (uint64, error) { return readLog(e.Context(), path, peer.Records, jobs) })
	}
	middle, err := peer.Mapped(path, middleBatch)
	e.check(err)
	first, second := e.newBare(), e.newBare()
	halves := func(log []byte) (uint64, error) { return first.ReadHalves(second, log, int64(middle), peer.Records) }
	return measure.Row{
		Name:   name,
		Kseg:   kseg("kseg", 2),
		Inputs: []string{path},
		Peers: []measure.Peer{
			// In CPU time, the floor bounds what splitting the work costs.
			{Contender: kseg(one, 1), Floor: 0.7},
			{Contender: e.bareLoop(bareOne, path, peer.Records)},
			{Contender: measure.Func(bareTwo, func() (uint64, error) { return peer.Mapped(path, halves) })},
		},
		Note: func(best measure.Times) string {
			gain, limit := float64(best[one])/float64(best["kseg"]), float64(best[bareOne])/float64(best[bareTwo])
			return fmt.Sprintf("kseg gains %.2f×, the bare loop %.2f×", gain, limit) + measure.Missed(gain < min(1.7, 0.9*limit), "1.7×")
		},
	}
}

// middleBatch returns the position of the first batch in the second half of a log.
func middleBatch(log []byte) (uint64, error) {
	pos := 0
	for pos < len(log)/2 {
		b, err := record.ParseBatch(log[pos:])
		if err != nil {
			return 0, err
		}
		pos += b.Size()
	}
	return uint64(pos), nil
}
