package record

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/logtest"
)

func TestCRCsEqualTheLibrarys(t *testing.T) {
	data := make([]byte, 3*crcStep)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for n := 8; n < len(data)-8; n++ {
		b := data[n%7:][:n]
		want := crc32.Checksum(b, castagnoli)
		require.Equal(t, want, crc32c(b), n)
		if hasCRCShort {
			require.Equal(t, want, crcShort(b), n)
		}
	}
}

// The quick way to read a record must agree with the general one on any bytes.
func FuzzNextTwins(f *testing.F) {
	f.Add(logtest.Batch{Records: logtest.Records(70, 70)}.Bytes()[HeaderSize:])
	f.Add(logtest.Batch{Records: []logtest.Record{
		{TimeDelta: -100, Headers: []logtest.Header{{Key: "k"}}}, logtest.Tombstone("k"), logtest.KV("", ""), {Gap: 9000},
	}}.Bytes()[HeaderSize:])
	f.Fuzz(func(t *testing.T, data []byte) {
		quick, general := Reader{data: data, left: 100, deltaMask: -1}, Reader{data: data, left: 100, deltaMask: -1}
		for quick.left > 0 {
			ok := quick.next()
			require.Equal(t, general.nextAny(), ok)
			if !ok {
				return
			}
			a, b := quick.Record(), general.Record()
			require.Equal(t, []any{b.Offset, b.Timestamp, b.Key, b.Value, b.HeaderCount(), general.at},
				[]any{a.Offset, a.Timestamp, a.Key, a.Value, a.HeaderCount(), quick.at})
		}
	})
}
