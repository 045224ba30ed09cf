package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
)

// keepBelow is a visitor that keeps the first bytes of each file.
type keepBelow int64

func (k keepBelow) Visit(_ string, e *Entry, _ io.ReaderAt) { e.Keep(0, int64(k)) }
func (keepBelow) Passed(string, *Entry)                     {}

type member struct {
	name string
	data []byte
}

func members(n, size int) (all []member) {
	random := rand.New(rand.NewChaCha8([32]byte{1}))
	for _, i := range random.Perm(n) {
		data := make([]byte, size+i)
		for at := 0; at < len(data); at += 16 {
			data[at] = byte(random.Uint32())
		}
		all = append(all, member{fmt.Sprintf("data/t-0/%020d.log", i), data})
	}
	return all
}

func tarOf(tb testing.TB, all ...member) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range all {
		require.NoError(tb, w.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data))}))
		_, err := w.Write(m.data)
		require.NoError(tb, err)
	}
	require.NoError(tb, w.Close())
	return out.Bytes()
}

func zipOf(tb testing.TB, method uint16, all ...member) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range all {
		f, err := w.CreateHeader(&zip.FileHeader{Name: m.name, Method: method})
		require.NoError(tb, err)
		_, err = f.Write(m.data)
		require.NoError(tb, err)
	}
	require.NoError(tb, w.Close())
	return out.Bytes()
}

// gzipOf makes a member of each part.
func gzipOf(tb testing.TB, parts ...[]byte) []byte {
	var out bytes.Buffer
	for _, part := range parts {
		w := gzip.NewWriter(&out)
		_, err := w.Write(part)
		require.NoError(tb, err)
		require.NoError(tb, w.Close())
	}
	return out.Bytes()
}

func zstdOf(tb testing.TB, data []byte) []byte {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	require.NoError(tb, err)
	return w.EncodeAll(data, nil)
}

type counted struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (c *counted) ReadAt(p []byte, pos int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, pos)
	c.bytes.Add(int64(n))
	return n, err
}

func open(tb testing.TB, data []byte, keep keepBelow) (*Tree, error) {
	return Open(tb.Context(), vfs.NewFile("archive", bytes.NewReader(data), int64(len(data))), keep)
}

func TestFilesThatWereNotKeptAreReadAgainInFewPasses(t *testing.T) {
	const n = 40
	all := members(n, 300<<10)
	plain := tarOf(t, all...)
	for name, c := range map[string]struct {
		data   []byte
		passes int
	}{
		"tar": {plain, 2}, "gzip": {gzipOf(t, plain[:5<<20], plain[5<<20:]), 5},
		"zstd": {zstdOf(t, plain), 4}, "zip": {zipOf(t, zip.Deflate, all...), 3},
	} {
		source := &counted{ReaderAt: bytes.NewReader(c.data)}
		tree, err := Open(t.Context(), vfs.NewFile(name, source, int64(len(c.data))), keepBelow(100))
		require.NoError(t, err, name)
		require.NoError(t, tree.Damage(), name)
		got := map[string][]byte{}
		for i := range n {
			path := fmt.Sprintf("data/t-0/%020d.log", i)
			got[path], err = fs.ReadFile(tree, path)
			require.NoError(t, err, name)
		}
		for _, m := range all {
			assert.True(t, bytes.Equal(m.data, got[m.name]), "%s: %s", name, m.name)
		}
		assert.LessOrEqual(t, source.bytes.Load(), int64(c.passes*len(c.data)), name)
	}
}

func TestAStreamHasOnlyWhatWasKept(t *testing.T) {
	tree, err := Read(t.Context(), bytes.NewReader(tarOf(t, member{"a", []byte("small")}, member{"b", []byte("too large")})), keepBelow(5))
	require.NoError(t, err)
	data, err := fs.ReadFile(tree, "a")
	require.NoError(t, err)
	assert.Equal(t, "small", string(data))
	assert.False(t, tree.Missed())
	_, err = fs.ReadFile(tree, "b")
	require.ErrorIs(t, err, vfs.ErrOnePass)
	assert.True(t, tree.Missed())
}

// sparseTars returns a file with more holes than a header has room for, as GNU tar packs it.
func sparseTars(tb testing.TB) (name string, content []byte, tars [][]byte) {
	if version, _ := exec.CommandContext(tb.Context(), "tar", "--version").Output(); !bytes.Contains(version, []byte("GNU")) {
		return "", nil, nil
	}
	dir, name := tb.TempDir(), strings.Repeat("long", 30)
	f, err := os.Create(filepath.Join(dir, name))
	require.NoError(tb, err)
	for i := range int64(30) {
		_, err := f.WriteAt(fmt.Append(nil, "fragment ", i), 16<<10*(i+1))
		require.NoError(tb, err)
	}
	require.NoError(tb, f.Truncate(1<<20))
	require.NoError(tb, f.Close())
	require.NoError(tb, os.WriteFile(filepath.Join(dir, "next"), []byte("next"), 0o600))
	for _, form := range []string{"-Hgnu", "-Holdgnu", "-Hposix", "-Hposix --sparse-version=0.0", "-Hposix --sparse-version=0.1"} {
		data, err := exec.CommandContext(tb.Context(), "tar", append(strings.Fields(form), "-S", "-C", dir, "-cf", "-", name, "next")...).Output()
		require.NoError(tb, err)
		tars = append(tars, data)
	}
	content, err = os.ReadFile(f.Name())
	require.NoError(tb, err)
	return name, content, tars
}

func TestEverySparseFormOfGNUTarIsRead(t *testing.T) {
	name, content, tars := sparseTars(t)
	if tars == nil {
		t.Skip("GNU tar is not installed")
	}
	for i, plain := range tars {
		for _, keep := range []keepBelow{0, 1 << 20} {
			for _, data := range [][]byte{plain, gzipOf(t, plain)} {
				tree, err := open(t, data, keep)
				require.NoError(t, err, i)
				require.NoError(t, tree.Damage(), i)
				got, err := fs.ReadFile(tree, name)
				require.NoError(t, err, i)
				assert.True(t, bytes.Equal(content, got), i)
				got, err = fs.ReadFile(tree, "next")
				require.NoError(t, err, i)
				assert.Equal(t, "next", string(got))
				info, err := vfs.Stat(tree, name)
				require.NoError(t, err)
				assert.Less(t, info.Allocated, int64(len(plain)))
			}
		}
	}
}

func TestNoCutGoesUnnoticed(t *testing.T) {
	all := members(3, 600)
	plain := tarOf(t, all...)
	for name, data := range map[string][]byte{
		"tar": plain[:len(plain)-blockBytes], "gzip": gzipOf(t, plain), "zstd": zstdOf(t, plain), "zip": zipOf(t, zip.Deflate, all...),
	} {
		for length := 0; length < len(data); length += len(data) / 80 {
			tree, err := open(t, data[:length], 0)
			if err != nil {
				continue
			}
			require.Error(t, tree.Damage(), "%s at %d", name, length)
			for _, m := range all {
				if got, err := fs.ReadFile(tree, m.name); err == nil {
					assert.Equal(t, m.data, got)
				} else {
					require.ErrorIs(t, err, vfs.ErrNotReached, "%s at %d", name, length)
				}
			}
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	all := members(3, 512-2)
	plain := tarOf(t, all...)
	changed := func(data []byte, at int, to ...byte) []byte {
		data = bytes.Clone(data)
		copy(data[at:], to)
		return data
	}
	packed, stored := gzipOf(t, plain), zipOf(t, zip.Store, all...)
	for want, data := range map[string][]byte{
		"cut off in the header after": plain[:2*blockBytes],
		"invalid tar header":          changed(plain, 2*blockBytes, 'x'),
		"has zeros at byte 1024":      changed(plain, 2*blockBytes, make([]byte, 2*blockBytes)...),
		"gzip: invalid checksum":      changed(packed, len(packed)-8, 1, 2, 3, 4),
		"zip: checksum error":         changed(stored, 200, 1, 2, 3, 4),
		"header has another name":     changed(stored, bytes.LastIndex(stored, []byte(all[1].name)), '~'),
	} {
		tree, err := open(t, data, 0)
		require.NoError(t, err, want)
		assert.ErrorContains(t, tree.Damage(), want)
	}
}

func TestHostileEntriesAreRefused(t *testing.T) {
	var huge bytes.Buffer
	require.NoError(t, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "a", Size: limits.ArchiveFileBytes + 1}))
	for want, data := range map[string][]byte{
		`"a/../b" has ..`:     tarOf(t, member{name: "a/../b"}),
		`"../b" has ..`:       zipOf(t, zip.Store, member{name: `..\b`}),
		"limit of 1024 bytes": tarOf(t, member{name: strings.Repeat("a/", 512) + "a"}),
		"is 64 GiB":           huge.Bytes(),
		"both a directory":    tarOf(t, member{name: "a"}, member{name: "a/b"}),
		"limit of 128 MiB":    []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"),
	} {
		_, err := open(t, data, 0)
		require.ErrorIs(t, err, ErrRefused, want)
		assert.ErrorContains(t, err, want)
	}
	full := newTree(nil)
	full.count = limits.ArchiveEntries - 1
	_, err := full.add("a/b", &Entry{})
	assert.ErrorContains(t, err, "limit of 2000000 entries")
}

// FuzzOpen checks that what is kept, what is read again and what package tar reads are the same.
func FuzzOpen(f *testing.F) {
	all := members(2, 20)
	plain := tarOf(f, all...)
	_, _, sparse := sparseTars(f)
	for _, data := range append(sparse, plain, gzipOf(f, plain), zstdOf(f, plain), zipOf(f, zip.Deflate, all...)) {
		f.Add(data[:min(len(data), 8<<10)])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		kept, err := open(t, data, 1<<20)
		again, errAgain := open(t, data, 0)
		require.Equal(t, err == nil, errAgain == nil)
		if err != nil {
			return
		}
		start := func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, 64<<10)) }
		want := map[string][]byte{}
		for r := tar.NewReader(bytes.NewReader(data)); kept.Damage() == nil; {
			h, err := r.Next()
			if err != nil {
				break
			}
			want[filepath.ToSlash(filepath.Clean(h.Name))], _ = start(r)
		}
		require.NoError(t, fs.WalkDir(kept, ".", func(path string, e fs.DirEntry, err error) error {
			if err != nil || !e.Type().IsRegular() {
				return err
			}
			first, err := kept.Open(path)
			require.NoError(t, err)
			second, err := again.Open(path)
			require.NoError(t, err)
			content, _ := start(first)
			reread, err := start(second)
			if err != nil && kept.Damage() != nil { // only the first pass's zstd decoder yields a block before its checksum
				content = content[:min(len(content), len(reread))]
			}
			require.Equal(t, content, reread, path)
			if expected, ok := want[path]; ok {
				require.Equal(t, expected, content, path)
			}
			return nil
		}))
	})
}
