package traffic

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAShareThatIsABoundIsNotAlsoAbout(t *testing.T) {
	for bytes, want := range map[int64]string{5000: "wrote about 50% of", 9999: "wrote >99% of", 1: "wrote <1% of"} {
		c := Change{Factor: 3, Bytes: 10000, Approximate: true, Producers: []Contribution{{ProducerID: 7, Bytes: bytes}}}
		assert.Contains(t, c.Clause("orders", 0), want)
	}
}
