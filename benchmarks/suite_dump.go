package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/inspect"
)

// dumpRows measures the export, the search by key and the seek.
func dumpRows(e *env) (rows []measure.Row) {
	for _, shape := range []workload.Shape{workload.Small, workload.Medium} {
		rows = append(rows, e.searchRow(readWorkload(shape, logtest.None)))
	}
	if e.gate {
		return rows
	}
	for _, l := range []workload.Log{
		{Shape: workload.Small, Codec: logtest.None, Bytes: 200e6},
		{Shape: workload.Medium, Codec: logtest.None, Bytes: 200e6},
		{Shape: workload.Medium, Codec: logtest.Zstd, Bytes: 200e6},
	} {
		path := e.log(l)
		rows = append(rows, measure.Row{
			Name:   fmt.Sprintf("`dump --json`, %s, %s", l.Shape.Name, l.Codec),
			Kseg:   e.kseg("dump", "--json", path),
			Peers:  []measure.Peer{{Contender: e.dumpLog("--files", path, "--print-data-log"), Target: 25}},
			Note:   e.memory(128, "dump", "--json", path),
			Inputs: []string{path},
		})
	}
	return append(rows, e.seekRows()...)
}

// searchRow looks for a key that is as long as those of the log, and is none of them.
func (e *env) searchRow(l workload.Log) measure.Row {
	path := e.log(l)
	var absent []byte
	for b := range l.Batches() {
		absent = append(absent, b.Records[0].Key...)
		absent[len(absent)-1] = '?'
		break
	}
	search := measure.Func("kseg", func() (uint64, error) {
		sources, err := inspect.LoadSources(e.Context(), []string{filepath.Dir(path)}, inspect.LoadOptions{})
		if err != nil {
			return 0, err
		}
		n, err := inspect.Dump(e.Context(), io.Discard, sources, inspect.DumpOptions{Selection: inspect.Selection{Keys: [][]byte{absent}}})
		if n > 0 {
			err = errors.New("the absent key was found")
		}
		return 0, err
	})
	scan := measure.Func("Plain record scan", func() (uint64, error) { return readLog(e.Context(), path, peer.Records, 0) })
	return measure.Row{
		Name:   fmt.Sprintf("Search by key, %s, %s", l.Shape.Name, l.Codec),
		Kseg:   search,
		Peers:  []measure.Peer{{Contender: scan, Target: 0.8, Floor: 0.6}},
		Inputs: []string{path},
	}
}

// seekRows get one record from the middle of a full segment. The bytes are all that is read of the
// log and its indexes, the loading of the partition included.
func (e *env) seekRows() []measure.Row {
	const middle, limit = 4_000_000, 64 << 10
	path := e.log(workload.Gibibyte)
	var offset, timestamp int64
	for b := range workload.Gibibyte.Batches() {
		if offset, timestamp = offset+int64(len(b.Records)), b.Timestamp; offset >= middle {
			break
		}
	}
	row := func(name string, from inspect.Bound) measure.Row {
		var bytes atomic.Int64 // of the current call
		read := inspect.ReadOptions{OnProgress: func(at inspect.Progress) { bytes.Store(at.Bytes) }}
		var total int64
		return measure.Row{
			Name: "Seek by " + name + " in 1 GiB",
			Kseg: measure.Func("kseg", func() (uint64, error) {
				sources, err := inspect.LoadSources(e.Context(), []string{filepath.Dir(path)}, inspect.LoadOptions{Read: read})
				if total = bytes.Load(); err != nil {
					return 0, err
				}
				n, err := inspect.Dump(e.Context(), io.Discard, sources,
					inspect.DumpOptions{Selection: inspect.Selection{From: from}, Limit: 1})
				if total += bytes.Load(); n != 1 && err == nil {
					err = errors.New("the seek found no record")
				}
				return 0, err
			}),
			Note: func(map[string]time.Duration) string {
				return fmt.Sprintf("reads %.1f KiB", float64(total)/1024) + measure.Missed(total >= limit, "64 KiB")
			},
		}
	}
	return []measure.Row{row("offset", inspect.AtOffset(offset)), row("time", inspect.AtTime(time.UnixMilli(timestamp)))}
}
