package codec

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	limit        = 8 << 20
	xerialHeader = xerialMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"
)

var decoders = map[string]func(d *Decoder, src []byte, limit int) ([]byte, error){
	"gzip": (*Decoder).Gzip, "snappy": (*Decoder).Snappy, "zstd": (*Decoder).Zstd,
	"lz4": func(d *Decoder, src []byte, limit int) ([]byte, error) { return d.LZ4(src, limit, true) },
}

func text(n int) (b []byte) {
	for i := 0; len(b) < n; i++ {
		b = fmt.Appendf(b, "line %d\n", i*i)
	}
	return b[:n]
}

func stream(t testing.TB, data []byte, writer func(io.Writer) io.WriteCloser) []byte {
	t.Helper()
	var out bytes.Buffer
	w := writer(&out)
	_, err := w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

type sample struct {
	codec, dialect string
	src            []byte
}

// dialects returns data in every framing that reaches a log.
func dialects(t testing.TB, data []byte) []sample {
	t.Helper()
	a, b := data[:len(data)/2], data[len(data)/2:]
	gz := func(b []byte) []byte {
		return stream(t, b, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	}
	chunk := func(b []byte) []byte {
		block := snappy.Encode(nil, b)
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(block))), block...)
	}
	frame := func(options ...lz4.Option) []byte {
		return stream(t, data, func(w io.Writer) io.WriteCloser {
			z := lz4.NewWriter(w)
			require.NoError(t, z.Apply(options...))
			return z
		})
	}
	z, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	require.NoError(t, err)
	return []sample{
		{"gzip", "one member", gz(data)},
		{"gzip", "two members and a rest", slices.Concat(gz(a), gz(b), []byte("rest"))},
		{"snappy", "raw", snappy.Encode(nil, data)},
		{"snappy", "xerial", slices.Concat([]byte(xerialHeader), chunk(a), chunk(b))},
		{"snappy", "repeated header and a rest", slices.Concat([]byte(xerialHeader), chunk(a), []byte(xerialHeader), chunk(b), []byte{1})},
		{"lz4", "Go's defaults", frame()},
		{"lz4", "checksums and size", frame(lz4.BlockChecksumOption(true), lz4.BlockSizeOption(lz4.Block64Kb), lz4.SizeOption(uint64(len(data))))},
		{"zstd", "two frames with sizes", z.EncodeAll(b, z.EncodeAll(a, nil))},
		{"zstd", "stream", stream(t, data, func(w io.Writer) io.WriteCloser {
			z.Reset(w)
			return z
		})},
	}
}

func TestDialects(t *testing.T) {
	for _, n := range []int{11, 31, 1000, 1_500_000} {
		data := text(n)
		for _, s := range dialects(t, data) {
			var d Decoder
			name, decode := fmt.Sprint(s.codec, ", ", s.dialect, ", ", n), decoders[s.codec]
			_, err := decode(&d, s.src, n-1)
			require.ErrorIs(t, err, ErrLimit, name)

			_, err = decode(&d, s.src[:max(1, len(s.src)-5)], limit)
			require.Error(t, err, name)
			require.NotErrorIs(t, err, ErrLimit, name)

			got, err := decode(&d, s.src, n)
			require.NoError(t, err, name)
			assert.True(t, bytes.Equal(data, got), name)
		}
	}
}

func TestLZ4Frames(t *testing.T) {
	const stored, end = "\x04\x00\x00\x80abcd", "\x00\x00\x00\x00"
	const copies = "\x09\x00\x00\x00" + "\x00\x04\x00" + "\x50efghi" // four bytes from the block before
	var d Decoder
	for _, c := range []struct {
		name, src, want string
		check           bool
	}{
		{"Java's header", javaLZ4 + stored + end, "abcd", true},
		{"magic 0's header", javaLZ4[:6] + "\x1a" + stored + end, "abcd", false},
		{"magic 0's header in magic 1", javaLZ4[:6] + "\x1a" + stored + end, "", true},
		{"dependent blocks", "\x04\x22\x4d\x18\x40\x40\xc0" + stored + copies + end, "abcdabcdefghi", true},
		{"undeclared dependence", javaLZ4 + stored + copies + end, "", true},
		{"bad block checksum", "\x04\x22\x4d\x18\x70\x40\xad" + stored + "1234" + end, "", false},
	} {
		got, err := d.LZ4([]byte(c.src), limit, c.check)
		assert.Equal(t, c.want, string(got), c.name)
		assert.Equal(t, c.want == "", err != nil, c.name)
		assert.Equal(t, c.name == "dependent blocks", LZ4Dependent([]byte(c.src)), c.name)
	}
}

func TestAClaimedSizeAllocatesLittle(t *testing.T) {
	for codec, src := range map[string]string{
		"snappy": "\x80\x80\x80\x40abc",
		"zstd":   "\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x08\x01\x00\x00",
	} {
		var d Decoder
		_, err := decoders[codec](&d, []byte(src), 256<<20)
		require.Error(t, err)
		require.NotErrorIs(t, err, ErrLimit)
		assert.Less(t, cap(d.buf), 4<<20)
	}
}

func TestAHugeBufferIsNotKept(t *testing.T) {
	var d Decoder
	for _, n := range []int{keptBuffer + 1, 100} {
		_, err := d.Snappy(snappy.Encode(nil, make([]byte, n)), 2*keptBuffer)
		require.NoError(t, err)
	}
	assert.Less(t, cap(d.buf), keptBuffer)
}

// What earlier input left in a decoder must not change a result.
func FuzzFraming(f *testing.F) {
	for _, s := range dialects(f, text(200)) {
		f.Add(s.src)
	}
	var reused Decoder
	f.Fuzz(func(t *testing.T, src []byte) {
		for name, decode := range decoders {
			want, wantErr := decode(new(Decoder), src, 1<<16)
			got, err := decode(&reused, src, 1<<16)
			require.Equal(t, wantErr == nil, err == nil, name)
			require.True(t, bytes.Equal(want, got), name)
			require.LessOrEqual(t, len(got), 1<<16, name)
		}
	})
}
