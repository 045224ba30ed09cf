package main

import (
	"iter"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/testutil/logtest"
)

const trafficMiB = 128

// trafficRows compares kseg traffic with the commands that read the same bytes and do nothing with them.
func trafficRows(e *env) (rows []measure.Row) {
	if e.gate {
		return nil
	}
	logs := []workload.Log{
		workload.Gibibyte, {Shape: workload.Small, Bytes: 256 << 20}, {Shape: workload.Medium, Codec: logtest.Zstd, Bytes: 256 << 20},
	}
	for _, l := range logs {
		for _, deep := range []bool{false, true} {
			rows = append(rows, e.trafficRow(l.Shape.Name+", "+l.Codec.String(), deep, true, func() string { return e.log(l) }))
		}
	}
	crowd := func() string {
		dir, err := e.store.Dir("producers", logtest.Dir{Partitions: []logtest.Partition{{
			Topic: "events", Omit: []string{logtest.SnapshotFiles}, Segments: []logtest.Segment{{More: oneBatchEach(2_000_000)}},
		}}}.Write)
		e.check(err)
		return dirtyFiles(dir)[0]
	}
	return append(rows, e.trafficRow("2 million producers, 10 million keys", true, false, crowd))
}

func (e *env) trafficRow(name string, deep, hasTarget bool, log func() string) measure.Row {
	if deep {
		name += ", `--deep`"
	}
	return measure.Row{Name: name, Prepare: func(row *measure.Row) {
		path := log()
		dir := filepath.Dir(filepath.Dir(path))
		args := []string{"traffic", dir}
		peer := measure.Peer{Contender: e.kseg("segments", "--deep", dir), Target: 0.8}
		peer.Name = "`kseg segments --deep`"
		if deep {
			args = append(args, "--deep")
			peer = measure.Peer{Contender: e.kseg("dump", "--key", "absent", dir), Target: 0.5}
			peer.Name = "`kseg dump --key`"
		}
		if !hasTarget {
			peer.Target = 0
		}
		row.Kseg, row.Inputs, row.Peers, row.Note = e.kseg(args...), []string{path}, []measure.Peer{peer}, e.memory(trafficMiB, args...)
	}}
}

// oneBatchEach yields a batch from each of so many producers, with five keys of its own.
func oneBatchEach(producers int64) iter.Seq[logtest.Batch] {
	return func(yield func(logtest.Batch) bool) {
		var id int64
		for b := range distinctKeys(5*producers, 1) {
			for records := range slices.Chunk(b.Records, 5) {
				if id++; !yield(logtest.Batch{Timestamp: b.Timestamp, Records: records, Producer: &logtest.Producer{ID: id}}) {
					return
				}
			}
		}
	}
}
