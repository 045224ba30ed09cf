package segment

import (
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/segment/facts"
)

// cachedShare returns which share of the pages between two positions is in the page cache.
func cachedShare(t *testing.T, file *os.File, from, to int) float64 {
	t.Helper()
	mapping, err := unix.Mmap(int(file.Fd()), int64(from), to-from, unix.PROT_READ, unix.MAP_SHARED)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(mapping)) }()
	pages, cached := make([]byte, (len(mapping)-1)/os.Getpagesize()+1), 0
	_, _, errno := unix.Syscall(unix.SYS_MINCORE,
		uintptr(unsafe.Pointer(&mapping[0])), uintptr(len(mapping)), uintptr(unsafe.Pointer(&pages[0])))
	require.Zero(t, errno)
	for _, state := range pages {
		cached += int(state & 1)
	}
	return float64(cached) / float64(len(pages))
}

func TestAReadCanLeaveThePageCacheAsItWas(t *testing.T) {
	const coldBytes = 16 << 20
	path := write(t, steady(200, 100, 1000))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, file.Sync())
	for _, options := range []Options{{Access: Mmap, Jobs: 2}, {Access: Mmap, Jobs: 1}, {Access: Pread, Jobs: 2}} {
		for _, spare := range []bool{true, false} {
			require.NoError(t, unix.Fadvise(int(file.Fd()), 0, coldBytes, unix.FADV_DONTNEED))
			if cachedShare(t, file, 0, coldBytes) > 0.05 {
				t.Skip("this file system keeps its files in memory")
			}
			options.SparePageCache = spare
			f, err := Open(path, options)
			require.NoError(t, err)
			warm := cachedShare(t, file, coldBytes, int(f.Size()))
			scan, err := f.Summarize(t.Context(), facts.DepthFull)
			require.NoError(t, err)
			require.EqualValues(t, 200, scan.Batches)
			require.NoError(t, f.Close())

			require.Equal(t, spare, cachedShare(t, file, 0, coldBytes) < 0.1, "%+v", options)
			require.GreaterOrEqual(t, cachedShare(t, file, coldBytes, int(f.Size())), 0.9*warm, "%+v", options)
		}
	}
}
