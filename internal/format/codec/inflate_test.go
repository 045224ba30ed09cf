package codec

import (
	"bytes"
	stdgzip "compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
)

// payloads has data for each path of the decoder: every short period, long matches, bytes that do
// not compress, and skewed ones, whose rare symbols and distances have codes in subtables.
func payloads(n int) [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	var noise, skewed, periods []byte
	for len(noise) < n {
		noise = append(noise, byte(random.Uint32()))
	}
	for len(skewed) < n {
		skewed = append(skewed, byte(bits.TrailingZeros32(random.Uint32())*8+random.IntN(3)))
		if back := 4 << bits.TrailingZeros32(random.Uint32()); back < len(skewed) && random.IntN(4) == 0 {
			skewed = append(append(skewed, noise[len(skewed)%n]), skewed[len(skewed)-back:][:min(back, 6)]...)
		}
	}
	for period := 1; len(periods) < n; period = period%40 + 1 {
		periods = append(periods, bytes.Repeat(noise[random.IntN(n-period):][:period], 2+random.IntN(300/period))...)
	}
	return [][]byte{nil, []byte("a"), make([]byte, n), text(n), noise, skewed, periods}
}

// members compresses data with two encoders, in stored, fixed and dynamic blocks.
func members(t testing.TB, data []byte) (all [][]byte) {
	t.Helper()
	for _, level := range []int{gzip.NoCompression, gzip.HuffmanOnly, 1, 6} {
		var ours, standard bytes.Buffer
		a, err := gzip.NewWriterLevel(&ours, level)
		require.NoError(t, err)
		b, err := stdgzip.NewWriterLevel(&standard, level)
		require.NoError(t, err)
		for part := range slices.Chunk(data, len(data)*9/10+1) {
			_, err = io.MultiWriter(a, b).Write(part)
			require.NoError(t, err)
			require.NoError(t, b.Flush())
		}
		require.NoError(t, a.Close())
		require.NoError(t, b.Close())
		all = append(all, ours.Bytes(), standard.Bytes())
	}
	return all
}

func TestInflateTakesEveryUsualMember(t *testing.T) {
	for _, n := range []int{100, 200_000} {
		for i, data := range payloads(n) {
			for j, member := range members(t, data) {
				got, result := new(Decoder).gzipPlain(member, len(data))
				require.Equal(t, done, result, "size %d, payload %d, encoder %d", n, i, j)
				require.True(t, bytes.Equal(data, got), "size %d, payload %d, encoder %d", n, i, j)
			}
		}
	}
}

// inflateTwins holds our inflate and the library's, and memory that faults beyond both its ends.
type inflateTwins struct {
	ours          Decoder
	library       io.ReadCloser
	input, output []byte
}

const twinLimit = 1 << 16

func newInflateTwins(t testing.TB) *inflateTwins {
	t.Helper()
	return &inflateTwins{library: flate.NewReader(nil), input: guarded(t, twinLimit), output: guarded(t, 1<<12)}
}

// compare gives both a bare stream, so that no checksum hides a difference. What ours accepts, the
// library must decode to the same bytes; and a member of what the library accepts must be read.
func (w *inflateTwins) compare(t *testing.T, stream []byte) {
	t.Helper()
	src := bytes.NewReader(stream)
	require.NoError(t, w.library.(flate.Resetter).Reset(src, nil))
	want, err := io.ReadAll(io.LimitReader(w.library, twinLimit))
	if len(want) == twinLimit || len(stream) > twinLimit-gzipTrailerSize {
		return
	}
	input := w.input[len(w.input)-len(stream)-gzipTrailerSize:]
	copy(input, stream)
	w.ours.buf = w.output[:0]
	got, rest, result := w.ours.inflate(input, twinLimit)
	if result == done && len(rest) >= gzipTrailerSize && (err != nil || !bytes.Equal(want, got)) {
		t.Fatalf("%x gives %x, but from the library %x and %v", stream, got, want, err)
	}
	if err == nil {
		member := slices.Concat([]byte(plainGzip), make([]byte, 6), stream[:len(stream)-src.Len()])
		member = binary.LittleEndian.AppendUint32(member, crc32.ChecksumIEEE(want))
		got, err = w.ours.Gzip(binary.LittleEndian.AppendUint32(member, uint32(len(want))), twinLimit)
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got))
	}
}

func bareStreams(t testing.TB, n int) (streams [][]byte) {
	t.Helper()
	for _, data := range payloads(n) {
		for _, member := range members(t, data) {
			streams = append(streams, member[gzipHeaderSize:len(member)-gzipTrailerSize])
		}
	}
	return streams
}

func TestInflateTwinsAgreeOnDamage(t *testing.T) {
	twins := newInflateTwins(t)
	for _, stream := range bareStreams(t, 300) {
		for i := range stream {
			twins.compare(t, stream[:i])
			stream[i] ^= 1 << (i % 8)
			twins.compare(t, stream)
			stream[i] ^= 1 << (i % 8)
		}
	}
}

func TestGzipChecksItsTrailer(t *testing.T) {
	member := members(t, text(1000))[7]
	for back := 1; back <= gzipTrailerSize; back++ {
		damaged := bytes.Clone(member)
		damaged[len(damaged)-back]++
		_, err := new(Decoder).Gzip(damaged, limit)
		require.ErrorIs(t, err, gzip.ErrChecksum)
	}
}

func FuzzInflateTwins(f *testing.F) {
	for _, stream := range append(bareStreams(f, 100), bareStreams(f, 5000)...) {
		f.Add(stream)
	}
	f.Fuzz(newInflateTwins(f).compare)
}
