package main

import (
	"fmt"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/testutil/logtest"
)

var (
	shapes = []workload.Shape{workload.Small, workload.Medium, workload.Large}
	codecs = []logtest.Codec{logtest.None, logtest.Gzip, logtest.Snappy, logtest.LZ4, logtest.Zstd}
)

// readWorkload is large enough to pass the CPU's caches, or else to take tens of milliseconds.
func readWorkload(shape workload.Shape, codec logtest.Codec) workload.Log {
	l := workload.Log{Shape: shape, Codec: codec, Bytes: 100e6}
	if codec != logtest.None {
		l.Bytes = 25e6
		if shape == workload.Small {
			l.Bytes = 5e6
		}
	}
	return l
}

// readRows reads one segment on one thread.
func readRows(e *env) (rows []measure.Row) {
	for _, work := range []peer.Work{peer.Headers, peer.CRCs} {
		for _, shape := range shapes {
			rows = append(rows, e.readRow(readWorkload(shape, logtest.None), work))
		}
	}
	for _, codec := range codecs {
		for _, shape := range shapes {
			rows = append(rows, e.readRow(readWorkload(shape, codec), peer.Records))
		}
	}
	return rows
}

func (e *env) readRow(l workload.Log, work peer.Work) measure.Row {
	path := e.log(l)
	bare := measure.Peer{Contender: e.bareLoop("Bare loop", path, work), Target: 0.9, Floor: 0.7}
	c := measure.Peer{Contender: e.loopInC(work, path)}
	mapped := measure.Peer{Contender: e.kafka("Kafka, mapped", peer.KafkaMapped, work, path)}
	file := measure.Peer{Contender: e.kafka("Kafka, `FileRecords`", peer.KafkaFile, work, path)}
	row := measure.Row{
		Name:   fmt.Sprintf("%s, %s, %s", work, l.Shape.Name, l.Codec),
		Kseg:   measure.Func("kseg", func() (uint64, error) { return readLog(e.Context(), path, work, 1) }),
		Inputs: []string{path},
	}
	if work == peer.Headers && l.Shape != workload.Small {
		bare.Floor = 0.5 // A run is little more than page faults, whose cost varies.
	} else if work == peer.CRCs {
		bare.Floor = 0.9
	}
	if work != peer.Records {
		row.Peers = []measure.Peer{c, bare, mapped, file}
		return row
	}
	if e.gate {
		e.gateAllocations(row.Name, path)
	}
	franz := measure.Peer{Contender: measure.Func("franz-go", func() (uint64, error) { return peer.Mapped(path, peer.Franz) })}
	c.Target, bare.Target, mapped.Target, file.Target, franz.Target = 0.8, 0.8, 1, 1, 1
	if c.Floor, bare.Floor = 0.6, 0; l.Shape == workload.Small && l.Codec == logtest.Zstd {
		c.Floor = 0.5
	}
	if l.Codec == logtest.None && l.Shape != workload.Large {
		mapped.Target, file.Target, franz.Target, franz.Floor = 2.5, 2.5, 5, 4
	} else if l.Codec == logtest.Gzip {
		bare.Floor = 1.7 // It inflates with the streaming library.
	}
	row.Peers = []measure.Peer{c, bare, mapped, file, franz}
	return row
}

func (e *env) gateAllocations(name, path string) {
	allocations, err := steadyAllocations(e.Context(), path)
	e.check(err)
	if allocations > 0 {
		e.Errorf("FAIL %s: a pass makes %.0f allocations, and should make none", name, allocations)
	}
}

func (e *env) newBare() *peer.Bare {
	bare, err := peer.NewBare()
	e.check(err)
	return bare
}

func (e *env) bareLoop(name, path string, work peer.Work) measure.Contender {
	bare := e.newBare()
	return measure.Func(name, func() (uint64, error) {
		return peer.Mapped(path, func(log []byte) (uint64, error) { return bare.Read(log, work) })
	})
}
