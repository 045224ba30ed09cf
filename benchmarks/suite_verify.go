package main

import (
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/inspect"
)

// verifyRows checks a log directory with one segment of 200 MB: as a deep command on one thread
// beside the loop in C, and as a library call on all cores beside the bare CRC loop.
func verifyRows(e *env) []measure.Row {
	var rows, library []measure.Row
	logs := []workload.Log{{Shape: workload.Small}, {Shape: workload.Medium}, {Shape: workload.Large}}
	for _, codec := range codecs[1:] {
		logs = append(logs, workload.Log{Shape: workload.Medium, Codec: codec})
	}
	for _, l := range logs {
		if l.Bytes = 200e6; e.gate {
			l = readWorkload(l.Shape, l.Codec)
		}
		path := e.log(l)
		dir := filepath.Dir(filepath.Dir(path))
		c := measure.Peer{Contender: e.loopInC(peer.Records, path), Target: 0.7}
		if l.Shape == workload.Small || l.Codec == logtest.Gzip { // In the gate's size, the others are mostly the start.
			c.Floor = 0.45
		}
		rows = append(rows, measure.Row{
			Name: fmt.Sprintf("`--deep --jobs 1`, %s, %s", l.Shape.Name, l.Codec), Kseg: e.kseg("verify", "--deep", "--jobs", "1", dir),
			Peers: []measure.Peer{c}, Inputs: []string{path},
		})
		if l.Codec == logtest.None {
			library = append(library, measure.Row{
				Name:   "Library on all cores, " + l.Shape.Name,
				Kseg:   measure.Func("kseg", func() (uint64, error) { return 0, e.verify(dir) }),
				Peers:  []measure.Peer{{Contender: e.bareOnAllCores(path), Target: 0.85, Floor: 0.75}},
				Inputs: []string{path},
			})
		}
	}
	return append(rows, library...)
}

func (e *env) verify(dir string) error {
	snap, err := inspect.Load(e.Context(), []string{dir}, inspect.LoadOptions{})
	if err != nil {
		return err
	}
	report, err := inspect.Verify(e.Context(), snap, inspect.VerifyOptions{})
	if err == nil && (len(report.Findings) > 0 || report.Batches == 0) {
		err = fmt.Errorf("%d batches, with the findings %v", report.Batches, report.Findings)
	}
	return err
}

// bareOnAllCores checks the CRCs of equal parts of a log, whose bounds it is given for nothing.
func (e *env) bareOnAllCores(path string) measure.Contender {
	cores := runtime.GOMAXPROCS(0)
	bounds, readers := []int{0}, make([]*peer.Bare, cores)
	_, err := peer.Mapped(path, func(log []byte) (uint64, error) {
		for pos := 0; pos < len(log); {
			b, err := record.ParseBatch(log[pos:])
			if err != nil {
				return 0, err
			}
			if pos += b.Size(); pos >= len(log)*len(bounds)/cores {
				readers[len(bounds)-1], bounds = e.newBare(), append(bounds, pos)
			}
		}
		return 0, nil
	})
	e.check(err)
	return measure.Func("Bare loop, all cores", func() (uint64, error) {
		return peer.Mapped(path, func(log []byte) (uint64, error) {
			var group errgroup.Group
			for i, bare := range readers[:len(bounds)-1] {
				group.Go(func() error {
					_, err := bare.Read(log[bounds[i]:bounds[i+1]], peer.CRCs)
					return err
				})
			}
			return 0, group.Wait()
		})
	})
}
