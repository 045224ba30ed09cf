package main

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/fixtures/kafka/harness"
)

// env is what suites make their rows from. A failure to prepare one ends the program.
type env struct {
	harness.T
	store  workload.Store
	binary string
	// gate is set when only peers with a floor will run, so a suite should skip large workloads.
	gate bool
	// jvm and c are started by the first row that needs them.
	jvm, c *peer.Process
	// dumpLogs has the runs of kafka-dump-log, which tables share, by their arguments.
	dumpLogs map[string]measure.Contender
}

func (e *env) check(err error) {
	if err != nil {
		e.Fatalf("%v", err)
	}
}

// log returns the path of a generated .log.
func (e *env) log(l workload.Log) string {
	path, err := e.store.Log(l)
	e.check(err)
	return path
}

// tree returns the path of a generated log directory.
func (e *env) tree(segments int) string {
	path, err := e.store.Tree(segments)
	e.check(err)
	return path
}

// command returns a contender that runs a program.
func (e *env) command(name, program string, args ...string) measure.Contender {
	return measure.Command(name, func() *exec.Cmd { return harness.Command(e.Context(), program, args...) })
}

// answeredWithFindings is an exit status of kseg that is no failure.
const answeredWithFindings = 3

// ksegPath returns the binary that is measured: the given one, or else a fresh build.
func (e *env) ksegPath() string {
	if e.binary == "" {
		e.binary = harness.KsegPath(e)
	}
	return e.binary
}

// kseg returns the contender that runs the kseg binary.
func (e *env) kseg(args ...string) measure.Contender {
	path := e.ksegPath()
	return measure.Command("kseg", func() *exec.Cmd { return harness.Command(e.Context(), path, args...) }, answeredWithFindings)
}

// dumpLog returns the contender that runs kafka-dump-log, with the JVM flags of Kafka's own script.
func (e *env) dumpLog(args ...string) measure.Contender {
	key := fmt.Sprintf("%q", args)
	if _, known := e.dumpLogs[key]; !known {
		e.dumpLogs[key] = measure.Command("kafka-dump-log", func() *exec.Cmd {
			kafka := harness.Get(e, harness.Newest)
			kafka.JVM = []string{"-Xmx256M", "-XX:+UseG1GC"}
			return kafka.ToolCommand(e, "dump-log", args...)
		}).OnceIfSlow()
	}
	return e.dumpLogs[key]
}

// kafka returns a contender that reads a log with Kafka's classes.
func (e *env) kafka(name, way string, work peer.Work, path string) measure.Contender {
	return measure.Contender{Name: name, Run: func() (measure.Sample, error) {
		if e.jvm == nil {
			source := filepath.Join(harness.Root(e), "benchmarks", "internal", "peer", "KafkaReader.java")
			e.jvm = e.start("java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-cp", harness.Get(e, harness.Newest).Classpath(), source)
		}
		return e.jvm.Read(way, work, path)
	}}
}

// loopInC returns a contender that reads a log with c/reader.c.
func (e *env) loopInC(work peer.Work, path string) measure.Contender {
	return measure.Contender{Name: "C", Run: func() (measure.Sample, error) {
		if e.c == nil {
			source, program := filepath.Join(harness.Root(e), "benchmarks", "c", "reader.c"), filepath.Join(e.TempDir(), "reader")
			harness.Run(e, harness.Command(e.Context(), "cc", "-O3", "-march=native", "-o", program, source,
				"-lisal", "-ldeflate", "-lzstd", "-llz4", "-lsnappy")).OK(e)
			e.c = e.start(program)
		}
		return e.c.Read(work, path)
	}}
}

func (e *env) start(program string, args ...string) *peer.Process {
	p, err := peer.Start(exec.CommandContext(e.Context(), program, args...))
	e.check(err)
	return p
}

// stopPeers ends their processes, so that they take no time from the next suite.
func (e *env) stopPeers() {
	e.check(errors.Join(e.jvm.Close(), e.c.Close()))
	e.jvm, e.c = nil, nil
}

// memory returns a note on the anonymous memory of a kseg command, which should stay under limitMiB.
func (e *env) memory(limitMiB int64, args ...string) func(measure.Times) string {
	return func(measure.Times) string { return e.sampleMemory(limitMiB, nil, args) }
}

// sampleMemory runs a kseg command and returns that note. A nil stdout discards the output.
func (e *env) sampleMemory(limitMiB int64, stdout io.Writer, args []string) string {
	peak := e.peak(stdout, args)
	return fmt.Sprintf("%.1f MiB", float64(peak)/(1<<20)) + measure.Missed(peak >= limitMiB<<20, fmt.Sprint(limitMiB, " MiB"))
}

// peak runs a kseg command, and returns the most anonymous memory that it held.
func (e *env) peak(stdout io.Writer, args []string) int64 {
	cmd := harness.Command(e.Context(), e.ksegPath(), args...)
	cmd.Stdout = stdout
	peak, err := measure.PeakAnonymous(cmd, answeredWithFindings)
	e.check(err)
	return peak
}

// verdict prints a line of the gate, which fails unless it has passed.
func (e *env) verdict(passed bool, format string, args ...any) {
	if passed {
		e.Logf("ok   "+format, args...)
	} else {
		e.Errorf("FAIL "+format, args...)
	}
}
