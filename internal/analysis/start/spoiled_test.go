package start_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest/spoil"
	"github.com/kseg/kseg/segment/facts"
)

// TestSpoiledStates holds verify and doctor to what Kafka did on each state.
func TestSpoiledStates(t *testing.T) {
	for n := range spoil.Count {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			t.Parallel()
			s := spoil.New(t, n)
			kafka, verified := s.Recorded(), s.Verify()
			s.Agree(t, kafka, verified)

			diagnosis, err := doctor.Diagnose(t.Context(), s.Load(), doctor.Options{})
			require.NoError(t, err)
			for _, f := range verified.Findings {
				assert.True(t, !spoil.IsAlarm(f) || slices.ContainsFunc(diagnosis.Findings(), func(other facts.Finding) bool {
					return other.Code == f.Code || f.Code == finding.StartSetsAside && other.Code == finding.Stray
				}), "%s: doctor lacks %v", s.Name, f)
			}
		})
	}
}
