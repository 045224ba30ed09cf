package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/benchmarks/internal/measure"
)

// coldDisk is a copy of a tree on an ext4 file system of its own. Mounting that anew empties the
// kernel's caches of its names, inodes and pages, and leaves those of the rest of the machine alone.
type coldDisk struct{ image, dir string }

func (e *env) coldDisk(tree string) coldDisk {
	const name = "image"
	dir, err := e.store.Dir(filepath.Base(tree)+"-ext4", func(dir string) error {
		_, err := output(e.Context(), "mkfs.ext4", "-q", "-b", "4096", "-N", "400000", "-d", tree, filepath.Join(dir, name), "2G")
		if err == nil { // The copy has plain directories, where a kernel would have indexed them.
			_, _ = output(e.Context(), "e2fsck", "-fyD", filepath.Join(dir, name))
		}
		return err
	})
	e.check(err)
	return coldDisk{filepath.Join(dir, name), e.TempDir()}
}

// canMount reports whether this process may set up and mount a loop device.
func canMount() bool {
	control, err := os.OpenFile("/dev/loop-control", os.O_RDWR, 0)
	return err == nil && control.Close() == nil && os.Geteuid() == 0
}

// mounted runs c with the disk freshly mounted at its dir.
func (d coldDisk) mounted(c measure.Contender) measure.Contender {
	return measure.Contender{Name: c.Name, Run: func() (_ measure.Sample, err error) {
		ctx := context.Background() // An interrupted run must still unmount.
		undo := func(program string, args ...string) {
			_, failure := output(ctx, program, args...)
			err = errors.Join(err, failure)
		}
		device, err := output(ctx, "losetup", "--find", "--show", "--read-only", "--direct-io=on", d.image)
		if err != nil {
			return measure.Sample{}, err
		}
		defer undo("losetup", "--detach", device)
		if _, err := output(ctx, "mount", "-o", "ro", device, d.dir); err != nil {
			return measure.Sample{}, err
		}
		defer undo("umount", d.dir)
		return c.Run()
	}}
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
