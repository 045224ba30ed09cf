package codec

import (
	"encoding/binary"
	"testing"

	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBufferStopsGrowingNearTheLimit(t *testing.T) {
	const limit, blockBytes = 16 << 20, 64 << 10
	block := make([]byte, blockBytes)
	n, err := lz4.CompressBlock(make([]byte, blockBytes), block, nil)
	require.NoError(t, err)
	frame := []byte(javaLZ4)
	for range limit/blockBytes + 1 {
		frame = append(binary.LittleEndian.AppendUint32(frame, uint32(n)), block[:n]...)
	}
	var d Decoder
	_, err = d.LZ4(append(frame, 0, 0, 0, 0), limit, true)
	require.ErrorIs(t, err, ErrLimit)
	assert.LessOrEqual(t, cap(d.buf), limit+overshoot)
}
