package kraft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/kraft"
	wt "github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment/facts"
)

func TestHistoryDatesTheLimits(t *testing.T) {
	r := kraft.NewReplay()
	apply := func(at int64, value []byte) {
		r.At(at)
		require.NoError(t, r.Apply(value))
	}
	apply(10, retention("1"))
	r.EndSnapshot()
	apply(20, retention("2"))
	apply(30, wt.Config(wt.BrokerResource, "7", "log.retention.bytes", "3"))
	apply(40, wt.Config(wt.TopicResource, "orders", "segment.ms", "4"))
	want := &facts.History{Since: 10, Limits: map[string]map[string]int64{"orders": {"retention.ms": 20}, "": {"retention.bytes": 30}}}
	assert.Equal(t, want, r.Metadata().History)
}
