package inspect_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/logdir"
	"github.com/kseg/kseg/segment/retention"
)

// These tests compare the reports with what real Kafka did or found.

func TestRetentionCasesGiveKafkasResult(t *testing.T) {
	type deletion struct {
		BaseOffset int64
		Reason     retention.Reason
	}
	cases, err := filepath.Glob(filepath.Join(fixture.Unpack(t, fixture.Shared(t, "retention-cases.tar.gz")), "case-*"))
	require.NoError(t, err)
	require.Len(t, cases, 300)
	for _, dir := range cases {
		var want struct {
			KafkaVersion string
			Now          int64
			Set          map[string]string
			Deleted      []deletion
			Kept         []int64
		}
		data, err := os.ReadFile(filepath.Join(dir, "case.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &want))
		options := inspect.Options{Now: time.UnixMilli(want.Now)}
		options.KafkaVersion, err = retention.ParseVersion(want.KafkaVersion)
		require.NoError(t, err)
		for key, value := range want.Set {
			options.Set = append(options.Set, key+"="+value)
		}
		for _, detail := range []facts.Detail{facts.DetailVerdict, facts.DetailDeep} {
			load := inspect.LoadOptions{ConfigFiles: []string{filepath.Join(dir, "server.properties")}, Detail: detail}
			deleted, kept := []deletion{}, []int64{}
			for _, s := range judgeDir(t, filepath.Join(dir, "data"), load, options).Partitions[0].Segments {
				switch s.Verdict {
				case retention.Delete:
					deleted = append(deleted, deletion{s.BaseOffset, s.Reason})
				case retention.Keep:
					kept = append(kept, s.BaseOffset)
				}
			}
			assert.Equal(t, want.Deleted, deleted, dir)
			assert.Equal(t, want.Kept, kept, dir)
		}
	}
}

func TestFixturesLoseWhatTheBrokerDeleted(t *testing.T) {
	for _, name := range fixture.Names() {
		answers := fixture.Load(t, name)
		// As checked out, so without the mtimes: no verdict here may rest on them.
		load := inspect.LoadOptions{ConfigFiles: []string{fixture.Path(name, "server.properties")}}
		report := judgeDir(t, fixture.Path(name), load, inspect.Options{Now: time.UnixMilli(answers.Now)})
		var deleted []fixture.Deletion
		for _, p := range report.Partitions {
			for _, s := range p.Segments {
				if s.Verdict != retention.Keep {
					deleted = append(deleted, fixture.Deletion{Partition: p.Name(), BaseOffset: s.BaseOffset, Reason: string(s.Reason)})
				}
			}
			for _, want := range answers.Partitions {
				if want.Name() == p.Name() {
					assert.Equal(t, want.LogStart, *p.LogStartOffset, p.Path)
					assert.Equal(t, want.HighWatermark, *p.HighWatermark, p.Path)
				}
			}
		}
		assert.ElementsMatch(t, answers.Deleted, deleted, name)
		assert.Empty(t, report.Assumptions, name)
	}
}

func TestWildDirectoriesCountAsKafkaDoes(t *testing.T) {
	table, err := os.Open(fixture.Shared(t, "wild", "expected.tsv"))
	require.NoError(t, err)
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	archives, err := filepath.Glob(fixture.Shared(t, "wild") + "/*.tar.gz")
	require.NoError(t, err)

	for _, access := range []segment.Access{segment.Mmap, segment.Pread} {
		found := map[string][]string{}
		for _, archive := range archives {
			root := fixture.Unpack(t, archive)
			snap, err := inspect.Load(t.Context(), []string{root}, inspect.LoadOptions{Detail: facts.DetailDeep, Read: inspect.ReadOptions{Access: access}})
			if strings.Contains(archive, "v07") {
				require.ErrorIs(t, err, logdir.ErrNoData)
				assert.ErrorContains(t, err, "Kafka 0.7")
				continue
			}
			require.NoError(t, err)
			requireSameAsDu(t, root, snap)
			report, err := inspect.Retention(snap, inspect.Options{})
			require.NoError(t, err)
			for _, p := range report.Partitions {
				for _, s := range p.Segments {
					path, err := filepath.Rel(root, (&facts.Partition{Path: p.Path}).File(s.BaseOffset, ".log"))
					require.NoError(t, err)
					found[filepath.ToSlash(path)] = decimals(&s.Bytes, &s.Batches, &s.Records, s.LastOffset, s.ScannedMaxTimestamp, &s.BadCRCs)
				}
			}
		}
		compared := 0
		for _, row := range rows[1:] {
			if strings.HasSuffix(row[1], ".log") {
				assert.Equal(t, []string{row[2], row[3], row[4], row[6], row[7], row[8]}, found[row[1]], row[1])
				compared++
			}
		}
		assert.Greater(t, compared, 390)
	}
}

func decimals(numbers ...*int64) []string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		if texts[i] = "-1"; n != nil {
			texts[i] = strconv.FormatInt(*n, 10)
		}
	}
	return texts
}
