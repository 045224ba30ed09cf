package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/fixtures/kafka/compaction/cleaner"
	"github.com/kseg/kseg/fixtures/kafka/harness"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// compactionRows compares the whole command, with the start of its process, with one pass of Kafka's
// cleaner in a JVM that is warm. Both must keep the same number of records.
func compactionRows(e *env) []measure.Row {
	if e.gate {
		return nil
	}
	kafka := &cleanerPeer{env: e}
	events := func(shape workload.Shape, codec logtest.Codec) iter.Seq[logtest.Batch] {
		return workload.Log{Shape: shape, Codec: codec, Bytes: 250e6}.Batches()
	}
	return []measure.Row{
		kafka.row("250 MB, 90,000 keys, 200 B, none", "small", events(workload.Small, logtest.None)),
		kafka.row("250 MB, 90,000 keys, 16 KB, zstd", "zstd", events(workload.Medium, logtest.Zstd)),
		{Name: "20 million keys, each twice", Prepare: e.prepareManyKeys},
	}
}

// distinctKeys yields so many keys, and then all of them again in another order.
func distinctKeys(keys, times int64) iter.Seq[logtest.Batch] {
	return func(yield func(logtest.Batch) bool) {
		const stride = 1_000_003 // a prime, so that a round meets every key
		b := logtest.Batch{Timestamp: workload.Epoch, Records: make([]logtest.Record, 500)}
		for n := int64(0); n < keys*times; b.Timestamp++ {
			for i := range b.Records {
				r := &b.Records[i]
				r.Key = strconv.AppendInt(append(r.Key[:0], "user-"...), (n+n/keys*n*(stride-1))%keys, 10)
				r.Value, n = strconv.AppendInt(r.Value[:0], n, 10), n+1
			}
			if !yield(b) {
				return
			}
		}
	}
}

// dirtyLog returns a log directory whose one partition has the batches in a closed segment.
func (e *env) dirtyLog(name string, batches iter.Seq[logtest.Batch]) string {
	dir, err := e.store.Dir("dirty-"+name, logtest.Dir{Partitions: []logtest.Partition{{
		Topic: "events", Segments: []logtest.Segment{{More: batches}, {}},
	}}}.Write)
	e.check(err)
	return dir
}

func dirtyFiles(dir string) []string {
	return []string{filepath.Join(dir, "events-0", logtest.Name(0, ".log"))}
}

func simulateArgs(dir string, more ...string) []string {
	return slices.Concat([]string{"compaction", dir, "--simulate", "--set", "cleanup.policy=compact", "--now", "last-write"}, more)
}

func (e *env) simulated(args []string) inspect.PartitionCompaction {
	return harness.KsegJSON[inspect.CompactionReport](e, args...).Partitions[0]
}

// prepareManyKeys compares more keys than the memory holds with as many as it does.
func (e *env) prepareManyKeys(row *measure.Row) {
	const many, few, fewName = 20e6, 4e6, "4 million keys"
	var note string
	row.Kseg, row.Inputs = e.simulating("kseg", many, &note)
	peer, inputs := e.simulating(fewName, few, new(string))
	row.Peers, row.Inputs = []measure.Peer{{Contender: peer}}, append(row.Inputs, inputs...)
	row.Note = func(best measure.Times) string {
		perKey := float64(best["kseg"]) / many / (float64(best[fewName]) / few)
		return fmt.Sprintf("%.2f times as long for each key%s; %s", perKey, measure.Missed(perKey > 2, "2"), note)
	}
}

// simulating returns a contender that takes so long that one run gives the time, the counts and a
// note on the memory.
func (e *env) simulating(name string, keys int64, note *string) (c measure.Contender, inputs []string) {
	dir := e.dirtyLog(fmt.Sprintf("keys-%dm", keys/1e6), distinctKeys(keys, 2))
	e.ksegPath() // builds it, outside the time
	return measure.Func(name, func() (uint64, error) {
		var stdout bytes.Buffer
		var report inspect.CompactionReport
		*note = e.sampleMemory(256, &stdout, simulateArgs(dir, "--json"))
		if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
			return 0, err
		}
		if got := report.Partitions[0]; got.DistinctKeys != keys || got.Final.RecordsAfter != keys {
			return 0, fmt.Errorf("found %d keys and kept %d records", got.DistinctKeys, got.Final.RecordsAfter)
		}
		return 0, nil
	}), dirtyFiles(dir)
}

// cleanerPeer is Kafka's cleaner with a broker's default buffer and JVM flags.
type cleanerPeer struct {
	*env
	jvm *cleaner.Cleaner
}

func (k *cleanerPeer) row(name, data string, batches iter.Seq[logtest.Batch]) measure.Row {
	return measure.Row{Name: name, Prepare: func(row *measure.Row) { *row = k.prepared(name, k.dirtyLog(data, batches)) }}
}

func (k *cleanerPeer) prepared(name, dir string) measure.Row {
	args := simulateArgs(dir)
	simulated, warm := k.simulated(args), false
	kafka := measure.Contender{Name: "Kafka's cleaner", Run: func() (measure.Sample, error) {
		if !warm {
			k.clean(dir, *simulated.LogEndOffset)
			warm = true
		}
		return k.clean(dir, *simulated.LogEndOffset), nil
	}}
	var ours, theirs time.Duration
	return measure.Row{
		Name: name, Kseg: notingCPU(k.kseg(args...).WithDigest(uint64(simulated.RecordsAfter)), &ours),
		Peers:  []measure.Peer{{Contender: notingCPU(kafka, &theirs), Target: 3}},
		Inputs: dirtyFiles(dir),
		Note: func(best measure.Times) string {
			return fmt.Sprintf("%.2f× in CPU time; %s", float64(theirs)/float64(ours), k.memory(256, args...)(best))
		},
	}
}

// notingCPU keeps the least CPU time of a contender's runs.
func notingCPU(c measure.Contender, least *time.Duration) measure.Contender {
	return measure.Contender{Name: c.Name, Run: func() (measure.Sample, error) {
		s, err := c.Run()
		*least = min(cmp.Or(*least, s.CPU), s.CPU)
		return s, err
	}}
}

// clean times one pass over a copy of dir, and counts the records that are left.
func (k *cleanerPeer) clean(dir string, end int64) measure.Sample {
	if k.jvm == nil {
		kafka := harness.Get(k, harness.Newest)
		kafka.JVM = []string{"-Xms1G", "-Xmx1G", "-XX:+UseG1GC"}
		k.jvm = cleaner.Start(k, kafka)
	}
	scratch := k.TempDir()
	defer func() { _ = os.RemoveAll(scratch) }()
	k.check(os.CopyFS(scratch, os.DirFS(dir)))
	harness.Run(k, harness.Command(k.Context(), "sync", "-f", scratch)).OK(k) // or the pass would pay for the copy
	answer := k.jvm.Clean(k, cleaner.Request{
		Dir: filepath.Join(scratch, "events-0"), Now: workload.Epoch, HighWatermark: end, RecoveryPoint: end, CleanStop: true,
		MapBytes: 128 << 20, LoadFactor: 0.9, ProducerExpiryMs: 1, Passes: 1, Settings: []string{"cleanup.policy=compact"},
	})
	snap, err := inspect.Load(k.Context(), []string{scratch}, inspect.LoadOptions{Detail: facts.DetailDeep})
	k.check(err)
	return measure.Sample{
		Wall: answer.Elapsed, CPU: answer.CPU,
		Digest: uint64(snap.Brokers[0].Dirs[0].Partitions[0].Segments[0].Scan.Records),
	}
}
