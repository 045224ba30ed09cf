package record

import (
	"bytes"
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
)

func TestCRCsEqualTheLibrarys(t *testing.T) {
	data := make([]byte, 3*crcStep)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for n := 8; n < len(data)-8; n++ {
		b := data[n%7:][:n]
		want := crc32.Checksum(b, castagnoli)
		require.Equal(t, want, crc32c(b), n)
		require.Equal(t, want, crcInSteps(b), n)
		if hasCRCAssembly && crcLine <= n && n <= shortBatch {
			require.Equal(t, want, crcShort(b), n)
		}
	}
}

var twinSeeds = [][]byte{
	logtest.Batch{Records: []logtest.Record{logtest.KV("k", "v"), {Value: make([]byte, 70), TimeDelta: 300}, logtest.KV("", "")}}.Bytes()[HeaderSize:],
	logtest.Batch{Records: []logtest.Record{{Gap: 70, TimeDelta: 70, Key: make([]byte, 64), Value: make([]byte, 64)}, {}}}.Bytes()[HeaderSize:],
	logtest.Batch{Records: []logtest.Record{
		{TimeDelta: -100, Headers: []logtest.Header{{Key: "k"}}}, logtest.Tombstone("k"), logtest.KV("", ""), {Gap: 9000},
	}}.Bytes()[HeaderSize:],
}

// twinsAgree reports whether the quick way to read records gives what the general one gives.
func twinsAgree(data []byte) bool { return nextAgrees(data) && skipAgrees(data) }

func skipAgrees(data []byte) bool {
	quick, general := Reader{data: data, left: 100}, Reader{data: data, left: 100}
	for i := range quick.SkipConsecutive(0) {
		if !general.nextAny() || general.Record().Offset != int64(i) {
			return false
		}
	}
	return quick.at == general.at && quick.left == general.left
}

func TestSkipConsecutiveStopsAtAGap(t *testing.T) {
	records := logtest.Records(200, 70)
	records[0].Key, records[150].Gap = nil, 1
	b, err := ParseBatch(logtest.Batch{Offset: 7, Records: records}.Bytes())
	require.NoError(t, err)
	var r Reader
	r.Reset(b)
	require.Zero(t, r.SkipConsecutive(8))
	require.Equal(t, 150, r.SkipConsecutive(7))
	require.True(t, r.Next())
	require.EqualValues(t, 158, r.Record().Offset)
	require.Equal(t, 49, r.SkipConsecutive(159))
	require.False(t, r.Next())
	require.NoError(t, r.Err())
}

func nextAgrees(data []byte) bool {
	same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	quick, general := Reader{data: data, left: 100, deltaMask: -1}, Reader{data: data, left: 100, deltaMask: -1}
	for quick.left > 0 {
		if a, b := quick.next(), general.nextAny(); !a || !b {
			return a == b
		}
		a, b := quick.Record(), general.Record()
		if quick.at != general.at || a.Offset != b.Offset || a.Timestamp != b.Timestamp ||
			!same(a.Key, b.Key) || !same(a.Value, b.Value) || a.HeaderCount() != b.HeaderCount() {
			return false
		}
	}
	return true
}

func TestTwinsAgreeOnEveryChangeOfOneByte(t *testing.T) {
	for _, seed := range twinSeeds {
		for i := range seed {
			data := bytes.Clone(seed)
			for range 256 {
				if data[i]++; !twinsAgree(data) || !twinsAgree(data[:i+1]) {
					t.Fatalf("they differ on %x, or on its first %d bytes", data, i+1)
				}
			}
		}
	}
}

func FuzzNextTwins(f *testing.F) {
	for _, seed := range twinSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) { require.True(t, twinsAgree(data)) })
}
