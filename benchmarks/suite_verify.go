package main

import (
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/inspect"
)

// verifyRows checks a log directory with one 200 MB segment on all cores: as a library call beside
// the bare CRC loop, and as a command beside kafka-dump-log.
func verifyRows(e *env) (rows []measure.Row) {
	for _, shape := range shapes {
		l := workload.Log{Shape: shape, Bytes: 200e6}
		if e.gate {
			l.Bytes = 100e6
		}
		path := e.log(l)
		dir := filepath.Dir(filepath.Dir(path))
		rows = append(rows, measure.Row{
			Name:   shape.Name + ", library",
			Kseg:   measure.Func("kseg", func() (uint64, error) { return 0, e.verify(dir) }),
			Peers:  []measure.Peer{{Contender: e.bareOnAllCores(path), Target: 0.85, Floor: 0.55}},
			Inputs: []string{path},
		})
		if !e.gate && shape != workload.Large {
			rows = append(rows, measure.Row{
				Name:   shape.Name + ", command",
				Kseg:   e.kseg("verify", dir),
				Peers:  []measure.Peer{{Contender: e.dumpLog("--files", path), Target: 25}},
				Inputs: []string{path},
			})
		}
	}
	return rows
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
