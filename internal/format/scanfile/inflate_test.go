package scanfile

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnUnusuallyLongStreamComesBackWhole(t *testing.T) {
	for _, size := range []int{usualBytes, usualBytes + 5} {
		want := append(make([]byte, size-3), "end"...)
		var file bytes.Buffer
		packer := gzip.NewWriter(&file)
		_, err := packer.Write(want)
		require.NoError(t, err)
		require.NoError(t, packer.Close())
		got, err := inflate(&file)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want, got), size)
	}
}
