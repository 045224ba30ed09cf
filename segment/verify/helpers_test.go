package verify_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
	"github.com/kseg/kseg/segment/verify"
)

const now = 1_800_000_000_000

func load(t testing.TB, path string, detail facts.Detail) *facts.Snapshot {
	t.Helper()
	snap, err := logdir.Load(t.Context(), []string{path}, logdir.Options{Detail: detail})
	require.NoError(t, err)
	return snap
}

// check verifies the one broker below path.
func check(t testing.TB, path string, options verify.Options) *verify.BrokerResult {
	t.Helper()
	snap := load(t, path, facts.DetailVerdict)
	require.Len(t, snap.Brokers, 1)
	result, err := verify.Broker(t.Context(), &snap.Brokers[0], options)
	require.NoError(t, err)
	return result
}

// findings returns those of at least the given severity.
func findings(r *verify.BrokerResult, least facts.Severity) []facts.Finding {
	all := slices.Clone(r.Findings)
	for _, p := range r.Partitions {
		all = append(all, p.Findings...)
	}
	return slices.DeleteFunc(all, func(f facts.Finding) bool { return !f.Severity.AtLeast(least) })
}

func codes(findings []facts.Finding) []facts.Code {
	var codes []facts.Code
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}

// write makes a log directory with one partition, and returns the partition's path.
func write(t testing.TB, p logtest.Partition, omit ...string) string {
	t.Helper()
	if p.Topic == "" {
		p.Topic = "t"
	}
	dir := t.TempDir()
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p}, Omit: omit}.Write(dir))
	return filepath.Join(dir, p.Name())
}

func file(dir string, base int64, suffix string) string {
	return filepath.Join(dir, logtest.Name(base, suffix))
}

func offsets(first, last int64) *facts.OffsetRange {
	return &facts.OffsetRange{First: first, Last: last}
}
