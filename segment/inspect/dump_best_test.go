package inspect_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// brokerCopy is one broker's copy of a log that has ten batches of one record in each segment.
type brokerCopy struct {
	from, to int // segments
	logtest.Partition
	cluster string
	spoil   func(partition string) error
}

func (c brokerCopy) write(t *testing.T, root string, id int) {
	t.Helper()
	const written = 1_700_000_000_000
	c.Topic, c.Segments = "t", logtest.Segments(c.to, 10, 1, written)[c.from:]
	c.Segments[0].Base = int64(10 * c.from)
	for i := range c.Segments {
		c.Segments[i].ModTime = written + 60_000
	}
	path := filepath.Join(root, strconv.Itoa(id))
	dir := logtest.Dir{ClusterID: c.cluster, NodeID: int32(id), Partitions: []logtest.Partition{c.Partition}, ModTime: written + 60_000}
	require.NoError(t, dir.Write(path))
	if c.spoil != nil {
		require.NoError(t, c.spoil(filepath.Join(path, c.Name())))
	}
}

func flipIn(base, position int64) func(string) error {
	return func(partition string) error {
		return logtest.Flip(filepath.Join(partition, logtest.Name(base, ".log")), position, 1)
	}
}

// remove removes segments as a person would, behind the broker's back.
func remove(bases ...int64) func(string) error {
	return func(partition string) (err error) {
		for _, base := range bases {
			for _, suffix := range []string{".log", ".index", ".timeindex"} {
				err = errors.Join(err, os.Remove(filepath.Join(partition, logtest.Name(base, suffix))))
			}
		}
		return err
	}
}

func TestBestReplicaReadsTheCopyThatYieldsMost(t *testing.T) {
	const inValue, inOffset = 100, 3
	for name, c := range map[string]struct {
		copies      []brokerCopy
		skipDamaged bool
		read        string // the broker
		batches     int
		warnings    string
	}{
		"equal":                  {copies: []brokerCopy{{to: 3}, {to: 3}}, read: "0", batches: 30},
		"behind":                 {copies: []brokerCopy{{to: 2}, {to: 4}, {to: 3}}, read: "1", batches: 40},
		"deleted by the cluster": {copies: []brokerCopy{{to: 3}, {from: 2, to: 4}}, read: "1", batches: 20},
		"starts late":            {copies: []brokerCopy{{from: 1, to: 3}, {to: 3}}, read: "1", batches: 30},
		"neither has all":        {copies: []brokerCopy{{to: 4, spoil: remove(0, 10)}, {to: 3}}, read: "1", batches: 30, warnings: "copy-left-out"},
		"lacks old records":      {copies: []brokerCopy{{to: 5, spoil: remove(0)}, {to: 2}}, read: "0", batches: 40, warnings: "copy-left-out"},
		"damaged early": {
			copies: []brokerCopy{{to: 4, spoil: flipIn(10, inValue)}, {to: 3}},
			read:   "1", batches: 30, warnings: "copy-left-out copy-left-out",
		},
		"damaged late": {copies: []brokerCopy{{to: 4, spoil: flipIn(30, inValue)}, {to: 1}}, read: "0", batches: 30, warnings: "bad-crc"},
		"damage is skipped": {
			copies: []brokerCopy{{to: 4, spoil: flipIn(10, inValue)}, {to: 3}}, skipDamaged: true,
			read: "0", batches: 39, warnings: "bad-crc",
		},
		"wrong offset": {copies: []brokerCopy{{to: 3, spoil: flipIn(10, inOffset)}, {to: 3}}, read: "1", batches: 30},
		"lost segment": {copies: []brokerCopy{{to: 3, spoil: remove(10)}, {to: 3}}, read: "1", batches: 30, warnings: "copies-differ"},
		"stray is longer": {
			copies: []brokerCopy{{to: 3, Partition: logtest.Partition{State: "stray"}}, {to: 2}},
			read:   "1", batches: 20, warnings: "copy-left-out",
		},
		"only a stray": {copies: []brokerCopy{{to: 3, Partition: logtest.Partition{State: "stray"}}}, read: "0", batches: 30, warnings: "set-aside-copy"},
		"older topic of the name": {
			copies: []brokerCopy{{to: 3, Partition: logtest.Partition{State: "delete", TopicID: logtest.ID("old")}}, {to: 1}},
			read:   "1", batches: 10, warnings: "copy-left-out",
		},
		"two clusters": {copies: []brokerCopy{{to: 1, cluster: logtest.ID("other")}, {to: 2}}, read: "1", batches: 20, warnings: "copy-left-out"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for id, one := range c.copies {
				one.write(t, root, id)
			}
			sources, err := inspect.LoadSources(t.Context(), []string{root}, inspect.LoadOptions{Detail: facts.DetailSurvey})
			require.NoError(t, err)
			var out strings.Builder
			var warnings []string
			n, err := inspect.Dump(t.Context(), &out, sources, inspect.DumpOptions{
				BestReplica: true, SkipDamaged: c.skipDamaged, Batches: true, Format: inspect.DumpJSON,
				OnFinding: func(f facts.Finding) {
					if t.Log(f.Path, f.Offsets, f.Message); f.Severity != facts.Info {
						warnings = append(warnings, string(f.Code))
					}
				},
			})
			require.NoError(t, err)
			assert.Equal(t, c.batches, n)
			assert.Equal(t, n, strings.Count(strings.ReplaceAll(out.String(), `\\`, "/"), "/"+c.read+"/t-0"))
			assert.Equal(t, c.warnings, strings.Join(warnings, " "))
		})
	}
}

func TestBestReplicaNeedsASurvey(t *testing.T) {
	root := t.TempDir()
	brokerCopy{to: 1}.write(t, root, 0)
	sources, err := inspect.LoadSources(t.Context(), []string{root}, inspect.LoadOptions{})
	require.NoError(t, err)
	_, err = inspect.Dump(t.Context(), io.Discard, sources, inspect.DumpOptions{BestReplica: true})
	assert.ErrorIs(t, err, inspect.ErrDetail)
}
