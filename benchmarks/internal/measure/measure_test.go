package measure

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripted takes the given milliseconds in turn, and the last of them from then on.
func scripted(name string, digest uint64, times ...time.Duration) Contender {
	return Contender{name, func() (Sample, error) {
		d := times[0] * time.Millisecond
		if len(times) > 1 {
			times = times[1:]
		}
		return Sample{Wall: d, CPU: d, Digest: digest}, nil
	}}
}

func TestGateFailsOnlyOnALastingLoss(t *testing.T) {
	for want, kseg := range map[bool]Contender{
		true:  scripted("kseg", 1, 30, 30, 30, 30, 30, 30, 30, 30, 10),
		false: scripted("kseg", 1, 10, 15),
	} {
		row := Row{Kseg: kseg, Peers: []Peer{{Contender: scripted("bare", 1, 10), Floor: 0.7}, {}}}
		verdicts, err := row.Gate()
		require.NoError(t, err)
		require.Len(t, verdicts, 1)
		assert.Equal(t, want, verdicts[0].Passed(), verdicts[0])
	}
}

func TestDifferentDigestsAreAnError(t *testing.T) {
	row := Row{Kseg: scripted("kseg", 1, 10), Peers: []Peer{{Contender: scripted("bare", 2, 10), Floor: 0.7}}}
	_, err := row.Gate()
	require.ErrorContains(t, err, "digest")
	_, err = row.Measure()
	require.ErrorContains(t, err, "digest")
}

func TestAColdFirstRunDoesNotCount(t *testing.T) {
	result, err := Row{Kseg: scripted("kseg", 1, 9000, 20)}.Measure()
	require.NoError(t, err)
	assert.Equal(t, 20*time.Millisecond, result.Best["kseg"])
}

func TestRowsShareOnlyASlowRun(t *testing.T) {
	peers := []Peer{
		{Contender: scripted("slow", 1, 5000, 1).OnceIfSlow()}, {Contender: scripted("quick", 1, 30, 20).OnceIfSlow()},
	}
	for range 2 {
		result, err := Row{Kseg: scripted("kseg", 1, 10), Peers: peers}.Measure()
		require.NoError(t, err)
		assert.Equal(t, Times{"kseg": 10 * time.Millisecond, "slow": 5 * time.Second, "quick": 20 * time.Millisecond}, result.Best)
	}
}

func TestTableHasTheBestTimesAndMarksAMiss(t *testing.T) {
	result, err := Row{Name: "job", Kseg: scripted("kseg", 1, 30, 20, 25), Peers: []Peer{
		{Contender: scripted("bare", 1, 15), Target: 0.8}, {Contender: scripted("other", 0, 5000, 1), Target: 5},
	}}.Measure()
	require.NoError(t, err)
	document, err := Replace("a\n<!-- x -->\nold\n<!-- /x -->\nb\n", "x", Table([]Result{result}))
	require.NoError(t, err)
	assert.Equal(t, `a
<!-- x -->
| Job | kseg | bare | other |
|---|---:|---:|---:|
| job | 20.0 | 15.0 (0.75×) **misses 0.8×** | 5000 (250×) |
<!-- /x -->
b
`, document)
	_, err = Replace(document, "y", "")
	require.Error(t, err)
}

func TestAPairedRowTakesTheMedianOfItsRatios(t *testing.T) {
	kseg, peer := scripted("kseg", 1, 1, 10, 10, 10, 40), scripted("read", 1, 50, 20, 20, 20, 80, 80, 1)
	result, err := Row{Paired: true, Kseg: kseg, Peers: []Peer{{Contender: peer}}}.Measure()
	require.NoError(t, err)
	assert.InDelta(t, 2, result.Ratios["read"], 1e-9)
	assert.Equal(t, 10*time.Millisecond, result.Best["kseg"])
}
