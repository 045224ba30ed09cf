// Package model puts a snapshot's facts together with settings and a time, as a cluster of brokers,
// disks, partitions and replicas. It is built once for a run, and is the only way to a policy, a
// release or an assumption. It touches no file and no clock.
package model

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Options say how a snapshot is judged. inspect.Options, which converts to it, explains the fields.
type Options struct {
	Now           time.Time
	Set           []string
	KafkaVersion  retention.Version
	HighWatermark string
	TrustModTime  bool
	Uploaded      []string
	Capacity      int64
	Brief         bool
	CommandConfig string
	NoToolSuffix  bool
}

// The values of Options.HighWatermark, apart from the empty default.
const (
	FromCheckpoint = "checkpoint"
	AtLogEnd       = "end"
)

// Model answers questions about one snapshot at one time. It is safe for concurrent use.
type Model struct {
	Snapshot *facts.Snapshot
	Options  Options
	// Now is Options.Now in epoch milliseconds, or else the snapshot's time.
	Now       int64
	Overrides config.Overrides

	resolver   *config.Resolver
	standIns   []*facts.Broker
	uploaded   map[string]int64 // by partition name
	versions   map[*facts.Broker]versionRange
	reset      map[*facts.Dir]bool
	replicas   func() []*Replica
	partitions func() []*Partition
	disks      func() []Disk
	offline    func() offlineCounts
	// These go by the settings that were read, whatever the overrides and the time.
	testimony    func() testimony
	droppedTimes func() map[*facts.Broker][]facts.Finding
}

// New returns a Model, or says which option is wrong.
func New(snap *facts.Snapshot, options Options) (*Model, error) {
	if m := sharedFor(snap, options); m != nil {
		return m, nil
	}
	overrides, err := config.ParseOverrides(options.Set)
	if err != nil {
		return nil, errkind.Mark(errkind.ErrOption, err)
	}
	if hw := options.HighWatermark; hw != "" && hw != FromCheckpoint && hw != AtLogEnd {
		return nil, errkind.Newf(errkind.ErrOption, "Options.HighWatermark is %q or %q, not %q", FromCheckpoint, AtLogEnd, hw)
	}
	m := &Model{
		Snapshot: snap, Options: options, Now: snap.TakenAt, uploaded: map[string]int64{},
		versions: map[*facts.Broker]versionRange{}, reset: map[*facts.Dir]bool{}, standIns: config.StandIns(snap),
	}
	if !options.Now.IsZero() {
		m.Now = options.Now.UnixMilli()
	}
	for _, given := range options.Uploaded {
		name, offset, err := ParseUploaded(given)
		if err != nil {
			return nil, errkind.Newf(errkind.ErrOption, "Options.Uploaded: %w", err)
		}
		m.uploaded[name] = offset
	}
	var asRead *Model
	m.testimony = sync.OnceValue(func() testimony { return asRead.hearDisks() })
	m.droppedTimes = sync.OnceValue(func() map[*facts.Broker][]facts.Finding { return asRead.findDroppedTimes() })
	m.resolver = config.NewResolver(snap, config.Overrides{})
	asRead = m.At(m.Now)
	if m = asRead; !overrides.Empty() {
		m = m.With(overrides)
	}
	for _, broker := range m.Brokers() {
		m.versions[broker] = m.inferVersion(broker)
		for d := range broker.Dirs {
			m.reset[&broker.Dirs[d]] = modTimesLookReset(broker, &broker.Dirs[d])
		}
	}
	return m, nil
}

// ParseUploaded reads TOPIC-N=OFFSET into the partition's name and its highest uploaded offset.
func ParseUploaded(given string) (name string, offset int64, err error) {
	name, number, _ := strings.Cut(strings.TrimSpace(given), "=")
	offset, err = strconv.ParseInt(number, 10, 64)
	if _, ok := statefile.ParseDirName(name); !ok || err != nil || offset < -1 {
		return "", 0, fmt.Errorf("%q is not a partition and its highest uploaded offset, such as orders-3=81199 (-1 for none)", given)
	}
	return name, offset, nil
}

// With returns a Model with other overrides in the place of m's.
func (m *Model) With(overrides config.Overrides) *Model {
	other := m.At(m.Now)
	other.Overrides, other.resolver = overrides, m.resolver.With(overrides)
	return other
}

// At returns a Model for another time.
func (m *Model) At(now int64) *Model {
	other := *m
	other.Now = now
	other.replicas, other.partitions = sync.OnceValue(other.listReplicas), sync.OnceValue(other.groupReplicas)
	other.disks, other.offline = sync.OnceValue(other.listDisks), sync.OnceValue(other.countOffline)
	return &other
}

// Replicas returns the snapshot's partitions in their order. The result is shared: do not change it.
func (m *Model) Replicas() []*Replica { return m.replicas() }

// Baseline returns the same replicas under the settings that were read, without the overrides.
func (m *Model) Baseline() []*Replica {
	if m.Overrides.Empty() {
		return m.Replicas()
	}
	return m.With(config.Overrides{}).Replicas()
}

func (m *Model) listReplicas() []*Replica {
	var replicas []*Replica
	for b := range m.Snapshot.Brokers {
		broker := &m.Snapshot.Brokers[b]
		for dir, p := range broker.Partitions() {
			replicas = append(replicas, &Replica{Broker: broker, Dir: dir, Partition: p, Now: m.Now})
		}
	}
	Map(replicas, func(r *Replica) bool { m.resolve(r); return true })
	return replicas
}

// Map calls fn for every replica, on all cores, and returns the results in the same order.
func Map[T any](replicas []*Replica, fn func(*Replica) T) []T {
	results := make([]T, len(replicas))
	goroutines := min(runtime.GOMAXPROCS(0), len(replicas))
	var group sync.WaitGroup
	for first := range goroutines {
		group.Go(func() {
			for i := first; i < len(replicas); i += goroutines {
				results[i] = fn(replicas[i])
			}
		})
	}
	group.Wait()
	return results
}
