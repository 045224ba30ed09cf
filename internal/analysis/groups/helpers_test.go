package groups_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

const t0 = 1_800_000_000_000

// classic encodes values as Kafka's classic, not flexible, encoding does.
func classic(values ...any) []byte {
	var b []byte
	for _, v := range values {
		switch v := v.(type) {
		case string:
			b = append(binary.BigEndian.AppendUint16(b, uint16(len(v))), v...)
		case []byte:
			b = append(binary.BigEndian.AppendUint32(b, uint32(len(v))), v...)
		default:
			var err error
			if b, err = binary.Append(b, binary.BigEndian, v); err != nil {
				panic(err)
			}
		}
	}
	return b
}

// commit returns a group's commit in orders-0.
func commit(group string, offset, time int64) logtest.Record {
	return logtest.Record{Key: removal(group).Key, Value: classic(int16(3), offset, int32(-1), "private note", time)}
}

func removal(group string) logtest.Record {
	return logtest.Record{Key: classic(int16(1), group, "orders", int32(0))}
}

// state returns the record of the classic group g, with one member for each topic.
func state(protocolType string, time int64, topics ...string) logtest.Record {
	values := []any{int16(2), protocolType, int32(1), "range", "leader", time, int32(len(topics))}
	for _, topic := range topics {
		values = append(values, "member", "client", "/host", int32(0), int32(0), classic(int16(0), int32(1), topic, int32(-1)), []byte{})
	}
	return logtest.Record{Key: classic(int16(2), "g"), Value: classic(values...)}
}

// plain returns a batch for each record.
func plain(records ...logtest.Record) []logtest.Batch {
	var batches []logtest.Batch
	for _, r := range records {
		batches = append(batches, logtest.Batch{Timestamp: t0, Records: []logtest.Record{r}})
	}
	return batches
}

// broker returns a log directory with offsets 0 to 499 of orders-0, and __consumer_offsets-0.
func broker(offsets ...[]logtest.Batch) logtest.Dir {
	log := logtest.Partition{Topic: facts.OffsetsTopic}
	for _, batches := range offsets {
		log.Segments = append(log.Segments, logtest.Segment{Batches: batches})
	}
	return logtest.Dir{NodeID: 1, Partitions: []logtest.Partition{{Topic: "orders", Segments: logtest.Segments(5, 10, 10, t0)}, log}}
}

func write(tb testing.TB, dirs ...logtest.Dir) string {
	root := tb.TempDir()
	for i, dir := range dirs {
		require.NoError(tb, dir.Write(fmt.Sprintf("%s/%d", root, i)))
	}
	return root
}

func load(tb testing.TB, path string, budget int64) *facts.Snapshot {
	snap, err := logdir.Load(tb.Context(), []string{path}, logdir.Options{})
	require.NoError(tb, err)
	require.NoError(tb, groups.Read(tb.Context(), snap, groups.ReadOptions{Budget: budget}))
	return snap
}

func viewOf(snap *facts.Snapshot) *groups.View {
	m, _ := model.New(snap, model.Options{}) // no option can be wrong
	return groups.NewView(m)
}

func view(tb testing.TB, dirs ...logtest.Dir) *groups.View {
	return viewOf(load(tb, write(tb, dirs...), groups.Everything))
}

func offsetsOf(v *groups.View) map[string]int64 {
	offsets := map[string]int64{}
	for o := range v.Offsets(groups.Query{}) {
		offsets[o.Group] = o.Offset
	}
	return offsets
}

func severities(findings []facts.Finding) map[facts.Code]facts.Severity {
	found := map[facts.Code]facts.Severity{}
	for _, f := range findings {
		found[f.Code] = f.Severity
	}
	return found
}
