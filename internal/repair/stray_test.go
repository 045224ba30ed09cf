package repair_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment/facts"
)

func TestStrayGoesOnlyOnEvidence(t *testing.T) {
	raw, err := base64.RawURLEncoding.DecodeString(logtest.ID("orders"))
	require.NoError(t, err)
	id, namesake := wire.UUID(raw), wire.UUID{7}
	created := wiretest.Topic("orders", id)
	for name, c := range map[string]struct {
		records  [][]byte
		snapshot bool
		goes     bool
	}{
		"deleted":                   {records: [][]byte{created, wiretest.RemoveTopic(id)}, goes: true},
		"deleted before a snapshot": {records: [][]byte{created, wiretest.RemoveTopic(id)}, snapshot: true, goes: true},
		"moved":                     {records: [][]byte{created, wiretest.Partition(id, 0, 5, 6)}, goes: true},
		"still assigned":            {records: [][]byte{created, wiretest.Partition(id, 0, 0)}},
		"never heard of":            {records: [][]byte{wiretest.NoOp()}},
		"made again":                {records: [][]byte{wiretest.Topic("orders", namesake), wiretest.Partition(namesake, 0, 5)}},
	} {
		batch := logtest.Batch{Timestamp: start}
		for _, value := range c.records {
			batch.Records = append(batch.Records, logtest.Record{Value: value})
		}
		stray := orders()
		stray.State = "stray"
		metadata := logtest.Partition{Topic: facts.MetadataTopic, Segments: []logtest.Segment{{Batches: []logtest.Batch{batch}}}}
		if c.snapshot {
			footer := logtest.Batch{Timestamp: start, Control: true, Records: []logtest.Record{{Key: []byte{0, 0, 0, 4}, Value: []byte{0, 0, 0}}}}
			metadata.Files = map[string]string{logtest.Name(2, "-0000000001.checkpoint"): string(footer.Bytes())}
		}
		dir := write(t, stray, metadata)
		options := repair.PruneOptions{Stray: true, SettingsUnchanged: true}
		r := mustPrune(t, dir, true, options)
		_, err := os.Stat(filepath.Join(dir, stray.Name()))
		if assert.Equal(t, c.goes, os.IsNotExist(err), name); c.goes {
			continue
		}
		assert.Equal(t, "only-copy", r.Skipped[0].Reason, name)
		options.MoveTo = t.TempDir()
		mustPrune(t, dir, true, options)
		assert.NoDirExists(t, filepath.Join(dir, stray.Name()), name)
		assert.FileExists(t, filepath.Join(options.MoveTo, stray.Name(), logtest.Name(0, ".log")), name)
	}
}

// After a change of node.id the cluster waits for the old id, whose only copy is the stray.
func TestStrayOfAPartitionWithoutALeaderStays(t *testing.T) {
	for leader, goes := range map[string]bool{"none": false, "5": true} {
		stray := orders()
		stray.State = "stray"
		dir, topics := write(t, stray), filepath.Join(t.TempDir(), "topics.txt")
		require.NoError(t, os.WriteFile(topics, []byte("Topic: orders TopicId: "+logtest.ID("orders")+
			" PartitionCount: 1 ReplicationFactor: 1 Configs:\n Topic: orders Partition: 0 Leader: "+leader+" Replicas: 5 Isr: 5\n"), 0o600))
		mustPrune(t, dir, true, repair.PruneOptions{Stray: true, SettingsUnchanged: true}, topics)
		_, err := os.Stat(filepath.Join(dir, stray.Name()))
		assert.Equal(t, goes, os.IsNotExist(err), leader)
	}
}
