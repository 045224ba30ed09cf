package doctor_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/doctor"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

var demoTime = inspect.Options{Now: time.Date(2026, 12, 25, 14, 6, 0, 0, time.UTC)}

func ExampleDiagnose() {
	ctx := context.Background()
	snap, err := inspect.Load(ctx, []string{"../../fixtures/demo/data"}, inspect.LoadOptions{
		ConfigFiles: []string{"../../fixtures/demo/server.properties"}, Topics: []string{"gps-*"}, Detail: facts.DetailSurvey,
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := doctor.Diagnose(ctx, snap, doctor.Options{Options: demoTime})
	if err != nil {
		log.Fatal(err)
	}
	worst := report.Causes[0]
	fmt.Println(worst.Severity, worst.Code, worst.Topic)
	// Output: error future-timestamp gps-pings
}

func ExamplePlanPrune() {
	ctx := context.Background()
	snap, err := inspect.Load(ctx, []string{"../../fixtures/demo/data"}, inspect.LoadOptions{
		ConfigFiles: []string{"../../fixtures/demo/server.properties"}, Topics: []string{"gps-*"},
	})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := doctor.PlanPrune(ctx, snap, doctor.PruneOptions{Options: demoTime})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range plan.Partitions {
		fmt.Println(p.Name(), len(p.Segments), p.Segments[0].Reason)
	}
	// Unordered output:
	// gps-pings-0 1 time
	// gps-pings-1 1 time
}

func loadDemo(t *testing.T, dir string) *facts.Snapshot {
	snap, err := inspect.Load(t.Context(), []string{filepath.Join(dir, "data")}, inspect.LoadOptions{
		ConfigFiles: []string{filepath.Join(dir, "server.properties")},
	})
	require.NoError(t, err)
	return snap
}

func TestPlanIsConfirmedByTheBatchesAndChangesNothing(t *testing.T) {
	dir, answers := fixture.Copy(t, fixture.Demo), fixture.Load(t, fixture.Demo)
	options := doctor.PruneOptions{Options: inspect.Options{Now: time.UnixMilli(answers.Now)}}
	plan, err := doctor.PlanPrune(t.Context(), loadDemo(t, dir), options)
	require.NoError(t, err)
	require.NotEmpty(t, plan.Partitions)
	for _, p := range plan.Partitions {
		for _, s := range p.Segments {
			assert.Contains(t, answers.Deleted, fixture.Deletion{Partition: p.Name(), BaseOffset: s.BaseOffset, Reason: string(s.Reason)})
			assert.FileExists(t, filepath.Join(p.Path, logtest.Name(s.BaseOffset, ".log")))
		}
	}
	assert.NoFileExists(t, filepath.Join(dir, "data", ".lock"))

	require.NoError(t, logtest.Flip(filepath.Join(dir, "data", "gps-pings-0", logtest.Name(0, ".log")), 16, 0x40))
	plan, err = doctor.PlanPrune(t.Context(), loadDemo(t, dir), options)
	require.NoError(t, err)
	reasons := map[string]string{}
	for _, skip := range plan.Skipped {
		reasons[skip.Name()] = skip.Reason
	}
	assert.Equal(t, "damage", reasons["gps-pings-0"])
}

func TestRefusals(t *testing.T) {
	snap := loadDemo(t, fixture.Path(fixture.Demo))
	_, err := doctor.Diagnose(t.Context(), snap, doctor.Options{})
	require.ErrorIs(t, err, inspect.ErrDetail)
	assert.NotContains(t, err.Error(), "\n", "the cause is given once")
	_, err = doctor.PlanPrune(t.Context(), snap, doctor.PruneOptions{Free: 1, BeforeOffset: new(int64(5))})
	require.ErrorIs(t, err, inspect.ErrOption)

	for path, load := range map[string]inspect.LoadOptions{
		"data": {FS: os.DirFS(fixture.Path(fixture.Demo))},
		fixture.Path(fixture.Demo, "data", "gps-pings-0", logtest.Name(0, ".log")): {},
	} {
		snap, err = inspect.Load(t.Context(), []string{path}, load)
		require.NoError(t, err)
		_, err = doctor.PlanPrune(t.Context(), snap, doctor.PruneOptions{})
		require.ErrorIs(t, err, doctor.ErrRefused)
		assert.NotContains(t, err.Error(), "--")
	}
}
