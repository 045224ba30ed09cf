package dump

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireSimpleSpelling(t *testing.T, b []byte) {
	t.Helper()
	want, read := []byte{}, 0
	for ; read < len(b) && widths[b[read]] != 0; read++ {
		spelling := spellings[b[read]]
		want = append(want, []byte{byte(spelling), byte(spelling >> 8)}[:widths[b[read]]]...)
	}
	got, rest := appendSimple([]byte{}, b)
	require.Equal(t, string(want), string(got))
	require.Len(t, rest, len(b)-read)
}

func TestWordsAreEscapedLikeSingleBytes(t *testing.T) {
	for c := range 256 {
		for at := range 19 {
			b := []byte(`{"a":"b\c","def":1}`)
			b[at] = byte(c)
			requireSimpleSpelling(t, b)
		}
		word := []byte("abcdefgh")
		for i := range word {
			if c>>i&1 == 1 {
				word[i] = `"\`[i%2]
			}
		}
		requireSimpleSpelling(t, bytes.Repeat(word, escapeBlock/8+1))
	}
}
