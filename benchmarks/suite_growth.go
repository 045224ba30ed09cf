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

// growth is a command on a large input, with the memory that it must stay under.
type growth struct {
	command  string
	input    workload.Growth
	size     int
	limitMiB int64
}

var growths = []growth{
	{"retention --free 100KiB", workload.Topics, 20_000, 400},
	{"repair", workload.Unindexed, 200_000, 200},
	{"groups", workload.Groups, 100_000, 400},
	{"groups --json", workload.Groups, 100_000, 400},
	{"du", workload.Metadata, 100_000, 150},
	{"doctor", workload.Metadata, 100_000, 150},
	{"verify", workload.Segments, 200_000, 200},
	{"prune", workload.Segments, 200_000, 200},
}

const (
	// mostGrowth is how many times as long ten times the input may take. Sorting, and data that
	// outgrows the processor's caches, add to the ten.
	mostGrowth = 16
	// baseMiB is what the gate allows for the runtime and the buffers, which do not shrink with the input.
	baseMiB = 40
)

// growthRows run each command on its input and on a tenth of it. The gate takes a tenth of both.
func growthRows(e *env) (rows []measure.Row) {
	for _, g := range growths {
		if e.gate {
			g.size, g.limitMiB = g.size/10, baseMiB+g.limitMiB/10
		}
		rows = append(rows, measure.Row{
			Name:    fmt.Sprintf("`%s`, %s %s", g.command, text.Number(int64(g.size)), g.input.Unit),
			Prepare: func(row *measure.Row) { e.prepareGrowth(row, g) },
		})
	}
	return rows
}

func (e *env) prepareGrowth(row *measure.Row, g growth) {
	args := func(size int) []string {
		dir, err := e.store.Broker(g.input, size)
		e.check(err)
		args := slices.Concat(strings.Fields(g.command), []string{filepath.Join(dir, "data")})
		if args[0] == "verify" || args[0] == "repair" {
			return args
		}
		return append(args, "--config", filepath.Join(dir, "server.properties"), "--now", strconv.FormatInt(workload.Epoch, 10))
	}
	large, small := args(g.size), e.kseg(args(g.size/10)...)
	small.Name = "A tenth of the input"
	row.Kseg, row.Peers = e.kseg(large...), []measure.Peer{{Contender: small, Floor: 1.0 / mostGrowth}}
	row.Note = func(best measure.Times) string {
		grown := float64(best["kseg"]) / float64(best[small.Name])
		return fmt.Sprintf("%.1f times as long%s; %s", grown, measure.Missed(grown > mostGrowth, "linear"), e.memory(g.limitMiB, large...)(best))
	}
	if e.gate {
		// The moment of a collection moves the peak, so the least of three counts.
		peak := e.peak(nil, large)
		for try := 1; try < 3 && peak >= g.limitMiB<<20; try++ {
			peak = e.peak(nil, large)
		}
		e.verdict(peak < g.limitMiB<<20, "%-34s %d MiB, limit %d", row.Name, peak>>20, g.limitMiB)
	}
}
