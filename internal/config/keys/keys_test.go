package keys_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/retention"
)

func TestEveryDefaultIsAValueOfItsKey(t *testing.T) {
	for _, k := range slices.Concat(keys.TopicKeys, keys.BrokerKeys) {
		for _, v := range []retention.Version{{0, 8}, {}} {
			printed, err := k.Check(k.Default(v))
			assert.NoError(t, err, k.Name)
			assert.Equal(t, k.Default(v), printed, k.Name)
		}
	}
}

func TestSuggestions(t *testing.T) {
	for name, meant := range map[string]string{
		"log.retention.hour":  "log.retention.hours",
		"log.retnetion.bytes": "log.retention.bytes",
		"log.retention.size":  "log.retention.bytes",
		"log.retention.days":  "log.retention.ms",
		"log.segment.ms":      "log.roll.ms",
		"log.cleaner.enabled": "log.cleaner.enable",
		"cleaner.threads":     "log.cleaner.threads",
		"num.io.threads":      "",
	} {
		assert.Equal(t, meant, keys.MeantBrokerKey(name), name)
	}
}
