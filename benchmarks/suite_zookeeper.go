package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/fixtures/kafka/harness"
	"github.com/kseg/kseg/internal/testutil/zktest"
	"github.com/kseg/kseg/segment/inspect"
)

const treePartitions = 200_000

// zooKeeperRows set a whole kseg process against ZooKeeper's own loader in a JVM that is already up.
func zooKeeperRows(e *env) (rows []measure.Row) {
	if e.gate {
		return nil
	}
	for _, topics := range []int{2_000, 20_000} {
		name := fmt.Sprintf("`kseg du`, 200,000 partitions of %d,000 topics", topics/1000)
		rows = append(rows, measure.Row{Name: name, Prepare: func(row *measure.Row) {
			dir, err := e.store.Dir(fmt.Sprint("zookeeper-", topics), func(dir string) error {
				return writeTree(dir, topics)
			})
			e.check(err)
			var ours, theirs time.Duration
			row.Kseg = notingCPU(e.kseg("du", dir).WithDigest(e.treeDigest(dir)), &ours)
			row.Peers = []measure.Peer{{Contender: notingCPU(e.zooKeeperLoader(dir), &theirs), Target: 1}}
			row.Note = func(best measure.Times) string {
				return fmt.Sprintf("%.2f× in CPU time; %s", float64(theirs)/float64(ours),
					e.memory(300, "du", dir)(best))
			}
		}})
	}
	return rows
}

func (e *env) zooKeeperLoader(dir string) measure.Contender {
	load := func() (measure.Sample, error) { return e.jvm.Read(dir) }
	return measure.Contender{Name: "ZooKeeper's loader", Run: func() (measure.Sample, error) {
		if e.jvm == nil {
			source := filepath.Join(harness.Root(e), "benchmarks", "internal", "peer", "ZooKeeperLoader.java")
			e.jvm = e.start("java", "-Xms2g", "-Xmx2g", "-XX:+UseParallelGC",
				"-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
				"-cp", harness.Get(e, harness.Older).Classpath(), source)
			if _, err := load(); err != nil { // so that its code is compiled
				return measure.Sample{}, err
			}
		}
		return load()
	}}
}

// treeDigest is the last zxid plus the number of partitions that have a leader.
func (e *env) treeDigest(dir string) uint64 {
	snap, err := inspect.Load(e.Context(), []string{dir}, inspect.LoadOptions{})
	e.check(err)
	cluster := snap.ZooKeepers[0].Clusters[0]
	digest := cluster.EndOffset - 1
	for _, topic := range cluster.Topics {
		for _, p := range topic.Partitions {
			if p.Leader >= 0 {
				digest++
			}
		}
	}
	return uint64(digest)
}

// writeTree writes a snapshot of a cluster of 100 brokers, and a log of 50,000 changes of leader.
func writeTree(dir string, topics int) error {
	const brokers, changes = 100, 50_000
	s, random, each := zktest.New(workload.Epoch), rand.New(rand.NewPCG(1, 1)), treePartitions/topics
	name := func(topic int) string { return fmt.Sprintf("payments.events.v1-%06d", topic) }
	elect := func(topic, partition int) {
		first := topic + partition
		s.Put(fmt.Sprintf("/brokers/topics/%s/partitions/%d/state", name(topic), partition), fmt.Sprintf(
			`{"controller_epoch":%d,"leader":%d,"version":1,"leader_epoch":%d,"isr":[%[2]d,%[4]d,%d]}`,
			random.IntN(50), first%brokers, random.IntN(500), (first+1)%brokers, (first+2)%brokers))
	}
	for _, path := range []string{"", "/zookeeper", "/zookeeper/quota", "/brokers", "/brokers/topics", "/config",
		"/config/topics"} {
		s.Put(path, "")
	}
	for topic := range topics {
		path, assigned := "/brokers/topics/"+name(topic), []byte(nil)
		s.Put(path+"/partitions", "")
		for p := range each {
			first := topic + p
			assigned = fmt.Appendf(assigned, `,"%d":[%d,%d,%d]`, p, first%brokers, (first+1)%brokers, (first+2)%brokers)
			s.Put(fmt.Sprint(path, "/partitions/", p), "")
			elect(topic, p)
		}
		s.Put(path,
			fmt.Sprintf(`{"partitions":{%s},"topic_id":"%022d","adding_replicas":{},`+
				`"removing_replicas":{},"version":3}`, assigned[1:], topic))
		if topic%4 == 0 {
			s.Put("/config/topics/"+name(topic),
				harness.TopicSettingsNode(fmt.Sprint("retention.ms=", (1+topic%30)*86_400_000)))
		} else {
			s.Put("/config/topics/"+name(topic), harness.TopicSettingsNode())
		}
	}
	s.Snapshot()
	delete(s.Files, "log.1")
	for range changes {
		elect(random.IntN(topics), random.IntN(each))
	}
	return s.Save(dir)
}
