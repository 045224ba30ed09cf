package replica_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

func TestOnlyAStartBeyondRetentionLosesRecords(t *testing.T) {
	all := written(0, 0, 100)
	for i := range all {
		all[i].Timestamp = t0 + int64(i)*1000
	}
	whole, rolledElsewhere := copyOf(all[:3], all[3:6], all[6:]), copyOf(all[:8], all[8:])
	for name, c := range map[string]struct {
		other    logtest.Partition
		set      []string
		restarts bool // its broker has run since, which leaves no trace of the removal
		lost     int64
	}{
		"pruned":                    {other: whole, lost: 60},
		"pruned and started":        {other: whole, set: []string{"retention.ms=60000"}, restarts: true, lost: 60},
		"pruned past what expired":  {other: whole, set: []string{"retention.ms=7500"}, lost: 30},
		"expired":                   {other: whole, set: []string{"retention.ms=4500"}},
		"expired within a segment":  {other: rolledElsewhere, set: []string{"retention.ms=4500"}},
		"fresh within a segment":    {other: rolledElsewhere, lost: 60},
		"over the size limit":       {other: whole, set: []string{"retention.bytes=100"}},
		"started, limits not known": {other: whole, restarts: true},
	} {
		t.Run(name, func(t *testing.T) {
			late := copyOf(all[6:])
			if !c.restarts {
				late = copyOf(all[:6], all[6:])
			}
			root := write(t, c.other, late)
			if !c.restarts {
				require.NoError(t, os.Remove(filepath.Join(root, "2", "orders-0", logtest.Name(0, ".log"))))
			}
			m, err := model.New(load(t, root), model.Options{Now: time.UnixMilli(t0 + 10_000), Set: c.set})
			require.NoError(t, err)
			r, err := replica.Compare(t.Context(), m, replica.Options{})
			require.NoError(t, err)
			p := r.Partitions[0]
			assert.Equal(t, replica.Election{
				LostRecords: c.lost, LostCommitted: c.lost, MovesStartTo: new(int64(60)), Truncations: []replica.Truncation{},
			}, *p.Copies[1].IfElected)
			if c.lost == 0 {
				assert.Equal(t, replica.InStep, p.Verdict)
				assert.Empty(t, r.Findings)
				return
			}
			assert.Equal(t, replica.StartsLate, p.Verdict)
			require.Len(t, r.Findings, 1)
			assert.Equal(t, finding.ReplicaStartsLate, r.Findings[0].Code)
			assert.Equal(t, &facts.OffsetRange{First: 60 - c.lost, Last: 59}, r.Findings[0].Offsets)
		})
	}
}

func TestFollowerBelowTheLeadersStartDropsItsLog(t *testing.T) {
	for end, drops := range map[int64]bool{60: true, 70: false} {
		follower := compare(t, copyOf(written(0, 70, 100)), copyOf(written(0, 0, end))).Copies[1]
		assert.Equal(t, drops, follower.DropsAll)
		assert.EqualValues(t, 70, *follower.TruncatesTo)
	}
}
