package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/doctor"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// TestDocsLibraryProgramRuns builds the page's Go blocks outside the checkout, where no internal
// package can be imported, and compares what they print with the page's text block.
func TestDocsLibraryProgramRuns(t *testing.T) {
	content := map[string]string{}
	for _, b := range readPage(t, "docs/library.md").blocks() {
		content[b.language] += strings.Join(b.lines, "\n") + "\n"
	}
	dir := t.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "program.exe")
	require.NoError(t, os.WriteFile(source, []byte(content["go"]), 0o644))
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, source).CombinedOutput()
	require.NoError(t, err, "%s", output)

	run := exec.CommandContext(t.Context(), program)
	run.Dir = filepath.Join(copyFixtures(t), "fixtures", fixture.Demo)
	output, err = run.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, content["text"], string(output))
}

func decoded[Report any](t *testing.T, args ...string) *Report {
	report := new(Report)
	require.NoError(t, json.Unmarshal([]byte(kseg(t, "", args...).stdout), report))
	return report
}

func TestLibraryGivesWhatDoctorAndPrunePrint(t *testing.T) {
	dir, now := fixture.Copy(t, fixture.Demo), fixture.Load(t, fixture.Demo).Now
	data, settings := filepath.Join(dir, "data"), filepath.Join(dir, "server.properties")
	snap, err := inspect.Load(t.Context(), []string{data}, inspect.LoadOptions{
		ConfigFiles: []string{settings}, Detail: facts.DetailSurvey,
	})
	require.NoError(t, err)
	options := inspect.Options{
		Now: time.UnixMilli(now), Set: []string{"orders:retention.ms=1d"}, HighWatermark: "checkpoint",
		TrustModTime: true, Capacity: 64 << 10,
	}
	args := []string{
		data, "--json", "--config", settings, "--now", fmt.Sprint(now), "--set", options.Set[0],
		"--high-watermark", "checkpoint", "--trust-mtime", "--capacity", "64KiB",
	}

	report, err := doctor.Diagnose(t.Context(), snap, doctor.Options{Options: options})
	require.NoError(t, err)
	assert.Equal(t, decoded[doctor.Report](t, append([]string{"doctor"}, args...)...), report)
	assert.Contains(t, fmt.Sprint(report.Causes), "kseg prune")

	plan, err := doctor.PlanPrune(t.Context(), snap, doctor.PruneOptions{Options: options})
	require.NoError(t, err)
	printed := decoded[doctor.PrunePlan](t, append([]string{"prune"}, args...)...)
	printed.Findings = plan.Findings // a survey notices more than prune's own reading
	assert.Equal(t, printed, plan)
	assert.NotEmpty(t, plan.Partitions)
}

func TestErrorsNameFlagsWhereTheLibraryNamesOptions(t *testing.T) {
	dir := fixture.Copy(t, fixture.Demo)
	for command, want := range map[string]string{
		"retention data --set o*:retention.ms=1":        "select them with --topic",
		"retention data --set log.cleaner.enable=false": "give that as --config",
		"forecast data --watermark 85:oldest":           "give --capacity",
		"prune data/orders-0/00000000000000000000.log":  "--before chooses",
	} {
		assert.Contains(t, kseg(t, dir, strings.Fields(command)...).stderr, want, command)
	}
}
