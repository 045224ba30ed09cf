package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/fixtures/kafka/harness"
	"github.com/kseg/kseg/internal/testutil/fixture"
)

// halfExpired is the time at which the default retention has passed half the segments of a tree.
var halfExpired = strconv.FormatInt(workload.Epoch+(7*24+50)*workload.Hour, 10)

// retentionRows judges trees of many segments.
func retentionRows(e *env) []measure.Row {
	rows := []measure.Row{e.retentionRow("10,000 segments", 10_000)}
	if e.gate {
		return rows
	}
	large := e.retentionRow("100,000 segments", 100_000)
	large.Peers[0].Target, large.Peers[1].Target = 1/1.3, 1
	if !canMount() {
		e.Logf("the row for a cold cache is left out: it needs root and loop devices")
		return append(rows, large)
	}
	return append(rows, large, measure.Row{Name: "100,000 segments, cold", Paired: true, Prepare: func(row *measure.Row) {
		disk := e.coldDisk(e.tree(100_000))
		row.Kseg = disk.mounted(e.kseg("retention", "--now", halfExpired, disk.dir))
		row.Peers = []measure.Peer{{Contender: disk.mounted(e.command("`du -s`", "du", "-s", disk.dir)), Target: 1}}
	}})
}

func (e *env) retentionRow(name string, segments int) measure.Row {
	dir := e.tree(segments)
	args := []string{"retention", "--now", halfExpired, dir}
	return measure.Row{
		Name: name,
		Kseg: e.kseg(args...).WithDigest(e.segmentsDigest(args)),
		Peers: []measure.Peer{
			{Contender: measure.Func("Bare system calls", func() (uint64, error) { return peer.Syscalls(dir) }), Floor: 0.45},
			{Contender: e.command("`du -s`", "du", "-s", dir)},
		},
		Note: e.memory(100, args...),
	}
}

// segmentsDigest sums the sizes and timestamps in a command's JSON, as peer.Syscalls does.
func (e *env) segmentsDigest(args []string) (digest uint64) {
	type report struct {
		Partitions []struct {
			Segments []struct{ Bytes, MaxTimestamp uint64 }
		}
	}
	for _, p := range harness.KsegJSON[report](e, args...).Partitions {
		for _, s := range p.Segments {
			digest += s.Bytes + s.MaxTimestamp
		}
	}
	if digest == 0 {
		e.Fatalf("kseg %s reports no segment", args)
	}
	return digest
}

// startRows runs the main job on a directory so small that starting up is most of it.
func startRows(e *env) []measure.Row {
	if e.gate {
		return nil
	}
	const name = "Empty Go program"
	dir := e.TempDir()
	source, empty := filepath.Join(dir, "empty.go"), filepath.Join(dir, "empty")
	e.check(os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	harness.Run(e, harness.Command(e.Context(), "go", "build", "-o", empty, source)).OK(e)
	return []measure.Row{{
		Name:  "`kseg retention` on the demo",
		Kseg:  e.kseg("retention", "--now", "last-write", fixture.Path(fixture.Demo, "data")),
		Peers: []measure.Peer{{Contender: e.command(name, empty)}},
		Note: func(best measure.Times) string {
			beyond := best["kseg"] - best[name]
			return fmt.Sprintf("%s ms more", measure.Milliseconds(beyond)) + measure.Missed(beyond.Milliseconds() >= 15, "15 ms")
		},
	}}
}
