package plaintext_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/text/plaintext"
)

func TestDecode(t *testing.T) {
	for _, data := range []string{"a b", "\uFEFFa b", "\xff\xfea\x00 \x00b\x00", "\xfe\xff\x00a\x00 \x00b", "a\u00A0b", "\x1b[1;31ma\x1b[m b"} {
		text, err := plaintext.Decode([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, "a b", text, "%q", data)
	}
}

func TestLines(t *testing.T) {
	assert.Equal(t, map[int]string{1: "a", 2: "b", 3: "c", 4: "", 5: "d"}, maps.Collect(plaintext.Lines("a\nb\r\nc\r\rd")))
}
