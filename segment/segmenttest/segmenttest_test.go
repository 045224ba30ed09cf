package segmenttest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/logdir"
	"github.com/kseg/kseg/segment/segmenttest"
)

func Example() {
	dir, err := os.MkdirTemp("", "kafka") // in a test, t.TempDir()
	if err != nil {
		log.Fatal(err)
	}
	path, err := segmenttest.Partition{Topic: "orders", StartOffset: 100, Segments: []segmenttest.Segment{
		{{Records: []segmenttest.Record{{Value: []byte("placed")}}, Codec: record.Zstd}},
		{{Records: []segmenttest.Record{{Value: []byte("undone")}}, Transaction: segmenttest.Aborted}},
		{{Records: []segmenttest.Record{{Value: []byte("paid")}}, Transaction: segmenttest.Committed}},
	}}.Write(dir)
	if err != nil {
		log.Fatal(err)
	}
	orders, err := logdir.Open(context.Background(), path, logdir.ReadOptions{View: logdir.Committed})
	if err != nil {
		log.Fatal(err)
	}
	for r, err := range orders.Records(context.Background(), 0, logdir.End) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Offset, string(r.Value))
	}
	_ = os.RemoveAll(dir)
	// Output:
	// 100 placed
	// 103 paid
}

var oneRecord = []segmenttest.Record{{Value: make([]byte, 1000)}}

func TestVerifyFindsNothingInWhatWasWritten(t *testing.T) {
	var mixed segmenttest.Segment
	for i := range 60 {
		mixed = append(mixed, segmenttest.Batch{
			Records: oneRecord, Codec: record.Codec(i % 5), Transaction: segmenttest.Transaction(i % 3),
		})
	}
	dir := segmenttest.Dir{Partitions: []segmenttest.Partition{
		{Topic: "mixed", StartOffset: 1 << 40, Segments: []segmenttest.Segment{mixed, mixed, nil}},
		{Topic: "empty"},
		{Topic: "emptied", StartOffset: 7},
	}}
	path := t.TempDir()
	require.NoError(t, dir.Write(path))
	snap, err := inspect.Load(t.Context(), []string{path}, inspect.LoadOptions{})
	require.NoError(t, err)
	report, err := inspect.Verify(t.Context(), snap, inspect.VerifyOptions{Deep: true})
	require.NoError(t, err)
	assert.Empty(t, report.Findings)
	assert.Equal(t, 3, report.Partitions)
	assert.EqualValues(t, 200, report.Records)

	require.ErrorIs(t, dir.Write(path), os.ErrExist)
	_, err = dir.Partitions[0].Write(path)
	require.ErrorIs(t, err, os.ErrExist)
}

func TestImpossibleDescriptionWritesNothing(t *testing.T) {
	with := func(b segmenttest.Batch) segmenttest.Partition {
		return segmenttest.Partition{Topic: "t", Segments: []segmenttest.Segment{{b}}}
	}
	sound := segmenttest.Partition{Topic: "sound"}
	for _, p := range []segmenttest.Partition{
		{}, {Topic: "../t"}, {Topic: "t", Number: -1}, {Topic: "t", StartOffset: -1}, {Topic: "t", TopicID: "short"},
		{Topic: "t", Segments: slices.Repeat([]segmenttest.Segment{nil}, 2)},
		with(segmenttest.Batch{}),
		with(segmenttest.Batch{Records: oneRecord, Codec: record.Zstd + 1}),
		with(segmenttest.Batch{Records: oneRecord, Transaction: segmenttest.Open + 1}),
		with(segmenttest.Batch{Records: []segmenttest.Record{{Time: time.UnixMilli(-5)}}}),
		sound,
	} {
		path := filepath.Join(t.TempDir(), "data")
		err := segmenttest.Dir{Partitions: []segmenttest.Partition{sound, p}}.Write(path)
		require.ErrorIs(t, err, segmenttest.ErrInvalid, "%+v", p)
		assert.NoDirExists(t, path)
	}
}
