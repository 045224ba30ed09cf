package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/fixtures/kafka/harness"
	"github.com/kseg/kseg/internal/format/statefile"
)

// deepRows checks every batch of a full segment.
func deepRows(e *env) []measure.Row {
	if e.gate {
		return nil
	}
	path := e.log(workload.Gibibyte)
	dir := filepath.Dir(filepath.Dir(path))
	args := []string{"segments", "--deep", dir}
	sequential := measure.Func("Sequential `read`", func() (uint64, error) { return 0, peer.Sequential(path) })
	return []measure.Row{
		{
			Name: "Cold cache", Kseg: e.kseg(args...).Cold(path), Paired: true,
			Peers: []measure.Peer{{Contender: sequential.Cold(path), Target: 0.9}},
		},
		{
			Name: "Warm cache", Kseg: e.kseg(args...), Inputs: []string{path},
			Peers: []measure.Peer{{Contender: sequential}, {Contender: e.dumpLog("--files", path)}},
			Note:  e.memory(64, args...),
		},
		{
			Name: "Cold, beside a running broker", Kseg: e.besideBroker(dir, e.kseg(args...)).Cold(path), Paired: true,
			Peers: []measure.Peer{{Contender: sequential.Cold(path)}},
			Note:  func(measure.Times) string { return e.pageCacheNote(path, e.besideBroker(dir, e.kseg(args...))) },
		},
	}
}

// besideBroker runs c while this process holds a broker's lock on a log directory.
func (e *env) besideBroker(dir string, c measure.Contender) measure.Contender {
	return measure.Contender{Name: c.Name, Run: func() (measure.Sample, error) {
		lock, err := os.Create(filepath.Join(dir, statefile.LockFile))
		e.check(err)
		defer lock.Close()
		e.check(unix.FcntlFlock(lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart}))
		return c.Run()
	}}
}

// pageCacheNote says how much of a file is cached after c has read it, when none was and when all was.
func (e *env) pageCacheNote(path string, c measure.Contender) string {
	percentAfter := func(c measure.Contender) float64 {
		_, err := c.Run()
		e.check(err)
		out, err := harness.Command(e.Context(), "fincore", "--bytes", "--noheadings", "--output", "RES", path).Output()
		e.check(err)
		cached, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		e.check(err)
		info, err := os.Stat(path)
		e.check(err)
		return 100 * cached / float64(info.Size())
	}
	cold := percentAfter(c.Cold(path))
	e.check(peer.Sequential(path))
	warm := percentAfter(c)
	return fmt.Sprintf("leaves %.0f%% of a cold file cached%s, and %.0f%% of a warm one%s",
		cold, measure.Missed(cold >= 10, "10%"), warm, measure.Missed(warm < 99, "100%"))
}
