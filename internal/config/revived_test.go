package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOverridesThatARestartRevives(t *testing.T) {
	for name, c := range map[string]struct {
		revived  values
		world    world
		assumed  bool
		findings []string
	}{
		"deciding":        {values{"retention.ms": "1000"}, world{}, true, []string{"warning overrides-revived"}},
		"not deciding":    {values{"segment.ms": "1000"}, world{}, false, []string{"info overrides-revived"}},
		"settled by hand": {values{"retention.ms": "1000"}, world{set: []string{"retention.ms=5"}}, false, []string{"warning overrides-revived"}},
		"described without it": {
			values{"retention.ms": "1000"}, files("Dynamic configs for topic orders are:\n"), true, []string{"warning overrides-revived"},
		},
		"as inherited": {values{"retention.ms": "1000"}, files(server("log.retention.ms=1000\n")), false, nil},
	} {
		c.world.metadata = overriding(nil)
		c.world.metadata.Topics[0].Revived = c.revived
		assert.Equal(t, c.assumed, c.world.topic(t, "orders").AssumesOverrides(), name)
		assert.Equal(t, c.findings, brief(c.world.findings(t)), name)
	}
}
