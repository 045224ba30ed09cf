package balance_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/balance"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/seed"
	"github.com/kseg/kseg/segment/facts"
)

// layout is a cluster with one topic, t, whose brokers all have the same log directories.
type layout struct {
	brokers, dirs int
	sizes         []int64
	placed        []kafkacmd.Placement
	// unlisted leaves out what kafka-topics would say.
	unlisted bool
	// described, if set, is what kafka-topics said at another time.
	described []kafkacmd.Placement
}

func (l *layout) add(size int64, dir int, replicas ...int32) {
	dirs := slices.Repeat([]string{fmt.Sprint("/disk", dir)}, len(replicas))
	l.placed = append(l.placed, kafkacmd.Placement{Topic: "t", Partition: int32(len(l.sizes)), Replicas: replicas, LogDirs: dirs})
	l.sizes = append(l.sizes, size)
}

// skewed prefers the brokers and the directories with low numbers.
func skewed(random *rand.Rand, brokers, dirs, partitions, copies int) layout {
	l := layout{brokers: brokers, dirs: dirs}
	for range partitions {
		var replicas []int32
		for len(replicas) < copies {
			if id := 1 + min(random.Int32N(int32(brokers)), random.Int32N(2*int32(brokers))); !slices.Contains(replicas, id) {
				replicas = append(replicas, id)
			}
		}
		l.add(random.Int64N(1<<(20+random.IntN(10))), min(random.IntN(dirs), random.IntN(dirs)), replicas...)
	}
	return l
}

func (l layout) logDirs() string {
	rows := map[string][]string{}
	for _, p := range l.placed {
		for i, id := range p.Replicas {
			where := fmt.Sprint(id, p.LogDirs[i])
			rows[where] = append(rows[where], fmt.Sprintf(`{"partition":"t-%d","size":%d}`, p.Partition, l.sizes[p.Partition]))
		}
	}
	var out strings.Builder
	for id := 1; id <= l.brokers; id++ {
		var dirs []string
		for dir := range l.dirs {
			partitions := strings.Join(rows[fmt.Sprint(id, "/disk", dir)], ",")
			dirs = append(dirs, fmt.Sprintf(`{"logDir":"/disk%d","error":null,"partitions":[%s]}`, dir, partitions))
		}
		fmt.Fprintf(&out, `{"brokers":[{"broker":%d,"logDirs":[%s]}]}`+"\n", id, strings.Join(dirs, ","))
	}
	return out.String()
}

func (l layout) plan(tb testing.TB, options balance.Options) (*balance.Report, error) {
	tb.Helper()
	var err error
	options.LogDirs, err = balance.ParseLogDirs([]byte(l.logDirs()))
	require.NoError(tb, err)
	snap, topic := &facts.Snapshot{Brokers: []facts.Broker{{}}}, facts.ListedTopic{Name: "t"}
	if l.described == nil {
		l.described = l.placed
	}
	for _, p := range l.described {
		topic.Partitions = append(topic.Partitions, facts.Assignment{Number: p.Partition, Replicas: p.Replicas, ISR: p.Replicas})
	}
	if !l.unlisted {
		snap.Configs = []facts.Config{{Topics: []facts.ListedTopic{topic}}}
	}
	m, err := model.New(snap, model.Options{})
	require.NoError(tb, err)
	return balance.Plan(m, options)
}

// after carries a document out as Kafka does. A new broker puts every replica in /disk0.
func (l layout) after(r kafkacmd.Reassignment) layout {
	l.placed = slices.Clone(l.placed)
	for _, p := range r.Partitions {
		old := l.placed[p.Partition]
		p.LogDirs = slices.Clone(p.LogDirs)
		for i, id := range p.Replicas {
			if at := slices.Index(old.Replicas, id); p.LogDirs[i] == "any" && at >= 0 {
				p.LogDirs[i] = old.LogDirs[at]
			} else if p.LogDirs[i] == "any" {
				p.LogDirs[i] = "/disk0"
			}
		}
		l.placed[p.Partition] = p
	}
	return l
}

func (l layout) loads() (bytes map[string]int64, leads map[int32]int) {
	bytes, leads = map[string]int64{}, map[int32]int{}
	for _, p := range l.placed {
		leads[p.Replicas[0]]++
		for i, id := range p.Replicas {
			bytes[fmt.Sprint(id, p.LogDirs[i])] += l.sizes[p.Partition]
		}
	}
	return bytes, leads
}

func most[K comparable, V int | int64](m map[K]V) V {
	return slices.Max(slices.Collect(maps.Values(m)))
}

func codes(r *balance.Report) (all []facts.Code) {
	for _, f := range r.Findings {
		all = append(all, f.Code)
	}
	return all
}

func TestPlansKeepWhatTheyPromise(t *testing.T) {
	for round := range uint64(150) {
		random := seed.Rand(t, round)
		brokers := 4 + random.IntN(5)
		before := skewed(random, brokers, 1+random.IntN(3), 1+random.IntN(200), 1+random.IntN(3))
		options := balance.Options{Racks: map[int32]string{}}
		for id := range int32(brokers * random.IntN(2)) {
			options.Racks[id+1] = fmt.Sprint("rack-", id%3)
		}
		if round%3 == 0 {
			options.Remove = []int32{1} // broker 4 shares its rack
		}
		r, err := before.plan(t, options)
		require.NoError(t, err)
		require.Subset(t, []facts.Code{finding.LeadersUneven}, codes(r), round)
		after := before.after(r.Reassignment)
		require.Equal(t, before, after.after(r.Undo), round)

		var moved int64
		for i, p := range after.placed {
			old, racks := before.placed[i], map[bool]map[string]bool{true: {}, false: {}}
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(p.Replicas))), len(old.Replicas), round)
			for j, id := range p.Replicas {
				require.NotContains(t, options.Remove, id, round)
				racks[true][options.Racks[id]], racks[false][options.Racks[old.Replicas[j]]] = true, true
				if at := slices.Index(old.Replicas, id); at < 0 || old.LogDirs[at] != p.LogDirs[j] {
					moved += before.sizes[i]
				}
			}
			require.GreaterOrEqual(t, len(racks[true]), len(racks[false]), round)
		}
		require.Equal(t, moved, r.MovedBytes, round)

		was, led := before.loads()
		is, leads := after.loads()
		for _, d := range r.Disks {
			where := fmt.Sprint(d.BrokerID, d.Path)
			require.Equal(t, [2]int64{was[where], is[where]}, [2]int64{d.BytesBefore, d.BytesAfter}, round)
		}
		if options.Remove == nil {
			require.LessOrEqual(t, most(is), most(was), round)
			require.Equal(t, most(leads) > most(led), len(r.Findings) > 0, round)
			require.True(t, len(r.Findings) == 0 || len(before.placed[0].Replicas) == 1 || len(before.placed) < 60, round)
		}
	}
}

func TestDisksEndEvenAndLittleMoves(t *testing.T) {
	l := skewed(seed.Rand(t, 0), 6, 2, 2000, 3)
	r, err := l.plan(t, balance.Options{})
	require.NoError(t, err)
	var total, above int64
	for _, d := range r.Disks {
		total += d.BytesBefore
	}
	mean := total / int64(len(r.Disks))
	for _, d := range r.Disks {
		above += max(d.BytesBefore-mean, 0)
		assert.InEpsilon(t, mean, d.BytesAfter, 0.025)
	}
	assert.LessOrEqual(t, r.MovedBytes, above*102/100, "no plan evens them with less than what is above the mean")
	assert.Nil(t, r.Commands, "the plan is too long for a command")

	again, err := l.after(r.Reassignment).plan(t, balance.Options{})
	require.NoError(t, err)
	assert.Empty(t, again.Reassignment.Partitions)
}

func TestSwapWhereNoMoveHelps(t *testing.T) {
	l := layout{brokers: 2, dirs: 1}
	for i, size := range []int64{100, 100, 50, 50} {
		l.add(size, 0, int32(1+i/2))
	}
	r, err := l.plan(t, balance.Options{Throttle: 10})
	require.NoError(t, err)
	assert.Equal(t, []balance.Disk{{1, "", "/disk0", 200, 150}, {2, "", "/disk0", 100, 150}}, r.Disks)
	assert.EqualValues(t, 10_000, r.DurationMs)
}

func TestNewBrokerGetsItsShareOfBytesAndLeaders(t *testing.T) {
	l := layout{brokers: 3, dirs: 1}
	for i := range int32(24) {
		l.add(1000, 0, 1+i%3, 1+(i+1)%3)
	}
	r, err := l.plan(t, balance.Options{Add: []int32{4}})
	require.NoError(t, err)
	bytes, leads := l.after(r.Reassignment).loads()
	assert.Equal(t, map[string]int64{"1/disk0": 12000, "2/disk0": 12000, "3/disk0": 12000, "4/disk0": 12000}, bytes)
	assert.Equal(t, map[int32]int{1: 6, 2: 6, 3: 6, 4: 6}, leads)
	assert.EqualValues(t, 12000, r.MovedBytes)

	_, err = l.plan(t, balance.Options{Add: []int32{4}, Racks: map[int32]string{1: "a", 2: "b", 3: "c"}})
	assert.ErrorContains(t, err, "--rack 4=NAME")
}

func TestSmallPartitionMakesUpForAnOnlyReplica(t *testing.T) {
	l := layout{brokers: 2, dirs: 1}
	for i, size := range []int64{1000, 1000, 1, 1} {
		l.add(size, 0, int32(1+i/2))
	}
	r, err := l.plan(t, balance.Options{})
	require.NoError(t, err)
	bytes, leads := l.after(r.Reassignment).loads()
	assert.Equal(t, map[string]int64{"1/disk0": 1001, "2/disk0": 1001}, bytes)
	assert.Equal(t, map[int32]int{1: 2, 2: 2}, leads)
}

func TestWhatCannotBeDoneIsSaid(t *testing.T) {
	l := layout{brokers: 3, dirs: 1}
	l.add(1000, 0, 1, 2, 3)
	r, err := l.plan(t, balance.Options{Remove: []int32{3}})
	require.NoError(t, err)
	assert.Equal(t, []facts.Code{finding.BrokerNotEmptied}, codes(r))
	assert.Empty(t, r.Reassignment.Partitions)

	_, err = l.plan(t, balance.Options{Remove: []int32{9}})
	assert.ErrorContains(t, err, "broker 9")
	_, err = l.plan(t, balance.Options{Add: []int32{-3}})
	assert.ErrorContains(t, err, "negative id")
}

func TestOldAssignmentDropsNoReplica(t *testing.T) {
	old := layout{brokers: 3, dirs: 1}
	old.add(1000, 0, 2)
	old.add(1000, 0, 2)
	l := layout{brokers: 3, dirs: 1, described: old.placed}
	l.add(1000, 0, 1)    // was moved since
	l.add(1000, 0, 2, 1) // has gained a replica

	r, err := l.plan(t, balance.Options{})
	require.NoError(t, err)
	assert.Empty(t, r.Reassignment.Partitions)
	assert.Equal(t, []facts.Code{finding.NotBalanced}, codes(r))

	r, err = l.plan(t, balance.Options{Remove: []int32{1}})
	require.NoError(t, err)
	assert.Contains(t, codes(r), finding.BrokerNotEmptied)
}

// A broker that is down is missing from the output of kafka-log-dirs, and so are its replicas.
func TestPartitionWithAnUnseenCopyStays(t *testing.T) {
	l := layout{brokers: 4, dirs: 1, unlisted: true}
	l.add(1000, 0, 1)
	l.add(1000, 0, 1, 2)
	l.add(1000, 0, 1, 2)
	r, err := l.plan(t, balance.Options{})
	require.NoError(t, err)
	assert.Equal(t, []facts.Code{finding.AssignmentGuessed, finding.NotBalanced}, codes(r))
	for _, p := range r.Reassignment.Partitions {
		assert.Len(t, p.Replicas, 2)
	}
}

func TestRealOutputIsRead(t *testing.T) {
	for _, release := range []string{"3.9.1", "4.4.0"} {
		data, err := os.ReadFile(fixture.Shared(t, "kafka", "outputs", release+"-log-dirs.txt"))
		require.NoError(t, err)
		clean, err := balance.ParseLogDirs(data)
		require.NoError(t, err)
		assert.Len(t, clean[0].LogDirs[0].Partitions, strings.Count(string(data), `"size"`))

		saved, err := balance.ParseLogDirs([]byte("\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n")))
		require.NoError(t, err)
		assert.Equal(t, clean, saved)
		_, err = balance.ParseLogDirs(data[:len(data)-40])
		assert.ErrorContains(t, err, "line 3: the JSON of kafka-log-dirs is cut off")
	}
}

func FuzzLogDirs(f *testing.F) {
	f.Add(skewed(rand.New(rand.NewPCG(1, 1)), 3, 2, 4, 2).logDirs())
	f.Fuzz(func(t *testing.T, text string) {
		listed, err := balance.ParseLogDirs([]byte(text))
		if err != nil {
			return
		}
		m, err := model.New(&facts.Snapshot{Brokers: []facts.Broker{{}}}, model.Options{})
		require.NoError(t, err)
		if r, err := balance.Plan(m, balance.Options{LogDirs: listed}); err == nil {
			var change int64
			for _, d := range r.Disks {
				change += d.BytesAfter - d.BytesBefore
			}
			require.Zero(t, change)
		}
	})
}

// BenchmarkPlan includes writing and reading the output of kafka-log-dirs.
func BenchmarkPlan(b *testing.B) {
	for _, brokers := range []int{10, 100} {
		b.Run(fmt.Sprintf("%d brokers, %d replicas", brokers, 2000*brokers), func(b *testing.B) {
			l := skewed(seed.Rand(b, 0), brokers, 2, 2000*brokers/3, 3)
			for b.Loop() {
				_, err := l.plan(b, balance.Options{Add: []int32{1000}, Remove: []int32{1}})
				require.NoError(b, err)
			}
		})
	}
}
