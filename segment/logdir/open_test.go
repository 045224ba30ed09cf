package logdir_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

func ExampleOpen() {
	ctx := context.Background()
	orders, err := logdir.Open(ctx, "../../fixtures/demo/data/orders-0", logdir.ReadOptions{View: logdir.Committed})
	if err != nil {
		log.Fatal(err)
	}
	var kept []*record.Record
	for r, err := range orders.Records(ctx, 215, 217) {
		if err != nil {
			log.Fatal(err)
		}
		kept = append(kept, r)
	}
	fmt.Println(kept[0].Offset, kept[1].Offset)
	// Output: 215 216
}

func ExampleLog_Batches() {
	ctx := context.Background()
	orders, err := logdir.Open(ctx, "../../fixtures/demo/data/orders-0", logdir.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	next := orders.Bounds().Start
	for batch, err := range orders.Batches(ctx, 0, logdir.End) {
		if err != nil {
			log.Fatal(err)
		}
		next = batch.LastOffset() + 1
	}
	fmt.Println(next == orders.Bounds().End)
	// Output: true
}

// keepAll returns the items, and the error that came behind them.
func keepAll[T any](t *testing.T, items iter.Seq2[T, error], each func()) (all []T, last error) {
	for item, err := range items {
		require.NoError(t, last, "an error comes last")
		if last = err; err == nil {
			all = append(all, item)
			each()
		}
	}
	return all, last
}

func TestKeptRecordsAreThoseOfKafkasConsumer(t *testing.T) {
	for _, name := range []string{fixture.Records, fixture.Transactions, fixture.Compacted} {
		for _, read := range fixture.Consumed(t, name) {
			options := logdir.ReadOptions{View: logdir.Committed, Segment: segment.Options{FS: os.DirFS(fixture.Path(name))}}
			opened, err := logdir.Open(t.Context(), "data/"+read.Partition, options)
			require.NoError(t, err)
			kept, err := keepAll(t, opened.Records(t.Context(), 0, logdir.End), func() {})
			require.NoError(t, err, read.Partition)
			want := read.Committed()
			require.Len(t, kept, len(want), read.Partition)
			for i, r := range kept {
				got := fixture.Record{Offset: r.Offset, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
				for key, value := range r.Headers() {
					got.Headers = append(got.Headers, fixture.Header{Key: string(key), Value: value})
				}
				got.LogAppendTime = want[i].LogAppendTime
				require.Equal(t, want[i], got, read.Partition)
			}
		}
	}
}

// largeLog opens two segments of 6,000 records, each large enough to be mapped.
func largeLog(t *testing.T, options logdir.ReadOptions) (opened *logdir.Log, files []string) {
	p := logtest.Partition{Topic: "t", Segments: logtest.Segments(2, 600, 10, 1_700_000_000_000)}
	dir, err := p.Write(t.TempDir())
	require.NoError(t, err)
	opened, err = logdir.Open(t.Context(), dir, options)
	require.NoError(t, err)
	return opened, []string{filepath.Join(dir, logtest.Name(0, ".log")), filepath.Join(dir, logtest.Name(6000, ".log"))}
}

func TestFileThatShrinksEndsTheLoopWithAnError(t *testing.T) {
	want := logtest.Records(10, 100)
	batchBytes := int64(len(logtest.Batch{Records: want}.Bytes()))
	for _, size := range []int64{0, 300 * batchBytes, 300*batchBytes + 70} {
		for file := range 2 {
			for _, early := range []bool{false, true} {
				t.Run(fmt.Sprint(size, file, early), func(t *testing.T) {
					opened, files := largeLog(t, logdir.ReadOptions{Segment: segment.Options{Access: segment.Mmap}})
					shrink := func() { require.NoError(t, os.Truncate(files[file], size)) }
					if early {
						shrink()
					}
					seen := 0
					kept, err := keepAll(t, opened.Records(t.Context(), 0, logdir.End), func() {
						if seen++; seen == 6000*file+1 {
							shrink()
						}
					})
					require.ErrorIs(t, err, logdir.ErrIncomplete)
					if size%batchBytes == 0 || !early {
						require.ErrorIs(t, err, segment.ErrShrunk)
					}
					for i, r := range kept {
						if r.Offset != int64(i) || string(r.Value) != string(want[i%10].Value) {
							t.Fatalf("record %d is %+v", i, r)
						}
					}
				})
			}
		}
	}
}

func TestKeptBatchesOutliveTheirFile(t *testing.T) {
	opened, files := largeLog(t, logdir.ReadOptions{})
	seen := 0
	kept, err := keepAll(t, opened.Batches(t.Context(), 0, logdir.End), func() {
		if seen++; seen == 700 {
			require.NoError(t, os.Truncate(files[1], 0))
		}
	})
	require.ErrorIs(t, err, segment.ErrShrunk)
	require.GreaterOrEqual(t, len(kept), 700)
	for i, b := range kept {
		require.True(t, b.ValidCRC() && b.BaseOffset() == int64(10*i), i)
	}
}

func TestLoopMayBreakPanicOrBeCancelled(t *testing.T) {
	for _, view := range []logdir.View{logdir.Disk, logdir.Committed} {
		opened, _ := largeLog(t, logdir.ReadOptions{View: view})
		for r, err := range opened.Records(t.Context(), 5995, logdir.End) {
			require.NoError(t, err)
			assert.EqualValues(t, 5995, r.Offset)
			break
		}
		assert.PanicsWithValue(t, "mine", func() {
			for range opened.Batches(t.Context(), 0, logdir.End) {
				panic("mine")
			}
		})
		ctx, cancel := context.WithCancel(t.Context())
		_, err := keepAll(t, opened.Records(ctx, 0, logdir.End), cancel)
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestLossIsAnErrorUnlessItIsAskedFor(t *testing.T) {
	var told []facts.Finding
	for name, c := range map[string]struct {
		options logdir.ReadOptions
		spoil   func(string) error
		records int
		err     error
	}{
		"damage":  {spoil: flipValue, err: record.ErrChecksum},
		"skipped": {options: logdir.ReadOptions{SkipDamaged: true}, spoil: flipValue, records: 11990},
		"removed": {spoil: os.Remove, records: 6000, err: logdir.ErrIncomplete},
		"removed, and told": {
			options: logdir.ReadOptions{OnFinding: func(f facts.Finding) { told = append(told, f) }}, spoil: os.Remove, records: 6000,
		},
	} {
		opened, files := largeLog(t, c.options)
		require.NoError(t, c.spoil(files[0]))
		kept, err := keepAll(t, opened.Records(t.Context(), 0, logdir.End), func() {})
		require.ErrorIs(t, err, c.err, name)
		assert.Len(t, kept, c.records, name)
	}
	assert.Len(t, told, 1)
}

func flipValue(path string) error { return logtest.Flip(path, 100, 1) }

func TestOpenTakesOnePartition(t *testing.T) {
	for path, want := range map[string]error{
		fixture.Path(fixture.Demo, "data"): logdir.ErrNotOnePartition, t.TempDir(): logdir.ErrNoData, "absent": os.ErrNotExist,
	} {
		_, err := logdir.Open(t.Context(), path, logdir.ReadOptions{})
		require.ErrorIs(t, err, want, path)
	}
}
