package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// scanRows saves the facts of a large broker, and judges a fleet of such brokers.
func scanRows(e *env) []measure.Row {
	if e.gate {
		return nil
	}
	tree, file := e.tree(100_000), filepath.Join(e.TempDir(), "broker.scan")
	scans := e.fleet(tree, 100)
	return []measure.Row{
		{
			Name: "`kseg scan`, 100,000 segments", Kseg: e.kseg("scan", "-o", file, tree),
			Note: func(measure.Times) string {
				info, err := os.Stat(file)
				e.check(err)
				return fmt.Sprintf("a file of %.2f MB", float64(info.Size())/1e6) + measure.Missed(info.Size() >= 5e6, "5 MB")
			},
		},
		e.fleetRow(scans),
	}
}

// fleetRow takes so long that the run which samples memory is also the one that is timed.
func (e *env) fleetRow(scans []string) measure.Row {
	var note string
	args := append([]string{"retention", "--now", halfExpired}, scans...)
	e.ksegPath() // builds it, outside the time
	return measure.Row{
		Name: "`kseg retention`, 100 such files", Inputs: scans,
		Kseg: measure.Func("kseg", func() (uint64, error) {
			note = e.sampleMemory(450, nil, args)
			return 0, nil
		}),
		Note: func(measure.Times) string { return note },
	}
}

// fleet returns the scan files of n brokers of one cluster, each of which holds the tree.
func (e *env) fleet(tree string, n int32) (paths []string) {
	snap, err := inspect.Load(e.Context(), []string{tree}, inspect.LoadOptions{Detail: facts.DetailSurvey})
	e.check(err)
	dir := e.TempDir()
	for id := range n {
		var scan bytes.Buffer
		snap.Brokers[0].ID = &id
		e.check(inspect.WriteScan(&scan, snap))
		paths = append(paths, filepath.Join(dir, fmt.Sprint(id, ".scan")))
		e.check(os.WriteFile(paths[id], scan.Bytes(), 0o600))
	}
	return paths
}
