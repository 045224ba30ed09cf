package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/internal/text"
)

// growth is a command on a large input, in the tables and in the gate.
type growth struct {
	command     string
	input       workload.Growth
	table, gate load
}

// load is the size of an input, and the memory that a command must stay under.
type load struct {
	size     int
	limitMiB int64
}

var growths = []growth{
	{"retention --free 100KiB", workload.Topics, load{20_000, 400}, load{2_000, 70}},
	{"repair", workload.Unindexed, load{200_000, 200}, load{20_000, 55}},
	{"groups", workload.Groups, load{100_000, 400}, load{10_000, 60}},
	{"groups --json", workload.Groups, load{100_000, 400}, load{10_000, 60}},
	{"du", workload.Metadata, load{100_000, 150}, load{40_000, 150}},
	{"doctor", workload.Metadata, load{100_000, 150}, load{40_000, 150}},
	{"verify", workload.Segments, load{200_000, 200}, load{20_000, 55}},
	{"prune", workload.Segments, load{200_000, 200}, load{20_000, 40}},
}

// mostGrowth is how many times as long ten times the input may take. Sorting, and data that
// outgrows the processor's caches, add to the ten.
// The gate allows more for a noisy machine; quadratic time would take a hundred times as long.
const mostGrowth, mostGateGrowth = 16, 24

// growthRows run each command on its input and on a tenth of it.
func growthRows(e *env) (rows []measure.Row) {
	for _, g := range growths {
		l := g.table
		if e.gate {
			l = g.gate
		}
		rows = append(rows, measure.Row{
			Name:    fmt.Sprintf("`%s`, %s %s", g.command, text.Number(int64(l.size)), g.input.Unit),
			Prepare: func(row *measure.Row) { e.prepareGrowth(row, g, l) },
		})
	}
	return rows
}

func (e *env) prepareGrowth(row *measure.Row, g growth, l load) {
	args := func(size int) []string {
		dir, err := e.store.Broker(g.input, size)
		e.check(err)
		args := slices.Concat(strings.Fields(g.command), []string{filepath.Join(dir, "data")})
		if args[0] == "verify" || args[0] == "repair" {
			return args
		}
		return append(args, "--config", filepath.Join(dir, "server.properties"), "--now", strconv.FormatInt(workload.Epoch, 10))
	}
	large, small := args(l.size), e.kseg(args(l.size/10)...)
	small.Name = "A tenth of the input"
	_, err := small.Run() // A first run from a cold cache would be its only one, and flatter the growth.
	e.check(err)
	row.Kseg, row.Peers = e.kseg(large...), []measure.Peer{{Contender: small, Floor: 1.0 / mostGateGrowth}}
	row.Note = func(best measure.Times) string {
		grown := float64(best["kseg"]) / float64(best[small.Name])
		return fmt.Sprintf("%.1f times as long%s; %s",
			grown, measure.Missed(grown > mostGrowth, "linear"), e.memory(l.limitMiB, large...)(best))
	}
	if e.gate {
		// The moment of a collection moves the peak, so the least of three counts.
		peak := e.peak(nil, large)
		for try := 1; try < 3 && peak >= l.limitMiB<<20; try++ {
			peak = e.peak(nil, large)
		}
		e.verdict(peak < l.limitMiB<<20, "%-34s %d MiB, limit %d", row.Name, peak>>20, l.limitMiB)
	}
}
