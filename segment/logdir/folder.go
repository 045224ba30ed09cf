package logdir

import (
	"io/fs"
	"os"
)

// folder is an open directory. Where the system allows it, files are reached relative to it,
// which spares the kernel the walk along the path for each.
type folder struct {
	file *os.File
	fd   int
}

func openFolder(path string) (*folder, error) {
	file, err := os.Open(path + string(os.PathSeparator) + ".") // fails on a FIFO, where it would wait
	if err != nil {
		return nil, err
	}
	return &folder{file: file, fd: int(file.Fd())}, nil
}

func (f *folder) close() { _ = f.file.Close() }

// lastSlotAt returns where the last whole slot of an index starts, or a negative number.
func lastSlotAt(fileBytes int64, slot []byte) int64 {
	size := int64(len(slot))
	return fileBytes - fileBytes%size - size
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
