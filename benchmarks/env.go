package main

import (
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
	store workload.Store
	// gate is set when only peers with a floor will run, so a suite should skip large workloads.
	gate bool
	jvm  *peer.Kafka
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

// kseg returns the contender that runs the kseg binary, freshly built.
func (e *env) kseg(args ...string) measure.Contender {
	const answeredWithFindings = 3
	path := harness.KsegPath(e)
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

// kafka returns a contender that reads a log with Kafka's classes, in a JVM that stays up.
func (e *env) kafka(name, way string, work peer.Work, path string) measure.Contender {
	return measure.Contender{Name: name, Run: func() (s measure.Sample, err error) {
		if e.jvm == nil {
			source := filepath.Join(harness.Root(e), "benchmarks", "internal", "peer", "KafkaReader.java")
			e.jvm, err = peer.StartKafka(e.Context(), harness.Get(e, harness.Newest).Classpath(), source)
			e.check(err)
		}
		s.Wall, s.Digest, err = e.jvm.Read(way, work, path)
		return s, err
	}}
}

// stopKafka ends that JVM, so that it takes no time from the next suite.
func (e *env) stopKafka() {
	if e.jvm != nil {
		e.check(e.jvm.Close())
		e.jvm = nil
	}
}

// memory returns a note on the anonymous memory of a kseg command, which should stay under limitMiB.
func (e *env) memory(limitMiB int64, args ...string) func(measure.Times) string {
	return func(measure.Times) string { return e.sampleMemory(limitMiB, nil, args) }
}

// sampleMemory runs a kseg command and returns that note. A nil stdout discards the output.
func (e *env) sampleMemory(limitMiB int64, stdout io.Writer, args []string) string {
	cmd := harness.Command(e.Context(), harness.KsegPath(e), args...)
	cmd.Stdout = stdout
	peak, err := measure.PeakAnonymous(cmd)
	e.check(err)
	return fmt.Sprintf("%.1f MiB", float64(peak)/(1<<20)) + measure.Missed(peak >= limitMiB<<20, fmt.Sprint(limitMiB, " MiB"))
}
