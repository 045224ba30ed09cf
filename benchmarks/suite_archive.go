package main

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
)

// packer is a compression of a tar.
type packer struct {
	extension  string
	compress   func(io.Writer) (io.WriteCloser, error)
	decompress func(io.Reader) (io.ReadCloser, error)
}

var (
	gzipPacker = packer{
		".tar.gz",
		func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	}
	zstdPacker = packer{
		".tar.zst",
		func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
		func(r io.Reader) (io.ReadCloser, error) {
			z, err := zstd.NewReader(r)
			return z.IOReadCloser(), err
		},
	}
)

// archiveRows reads a plain tar beside its directory, and compressed ones beside their decompression.
func archiveRows(e *env) []measure.Row {
	if e.gate {
		return nil
	}
	const segmentBytes, onePass, memoryMiB = 200e6, 1.3, 128
	log := e.log(workload.Log{Shape: workload.Medium, Bytes: segmentBytes})
	rows := []measure.Row{{Name: "`kseg verify`, 200 MB in a .tar", Prepare: func(row *measure.Row) {
		path := e.archive(log, 1, packer{extension: ".tar"})
		directory := e.kseg("verify", filepath.Dir(filepath.Dir(log)))
		directory.Name = "The directory"
		row.Kseg, row.Peers = e.kseg("verify", path), []measure.Peer{{Contender: directory, Target: 0.8}}
		row.Inputs, row.Reread = []string{path, log}, true
	}}}
	for _, a := range []struct {
		size       string
		partitions int
		packer
	}{{"400 MB", 2, gzipPacker}, {"400 MB", 2, zstdPacker}, {"10 GiB", 54, zstdPacker}} {
		name := "`kseg doctor`, " + a.size + " in a " + a.extension
		rows = append(rows, measure.Row{Name: name, Prepare: func(row *measure.Row) {
			path := e.archive(log, a.partitions, a.packer)
			alone := measure.Func("Decompressing alone", func() (uint64, error) { return 0, a.discard(path) })
			row.Kseg, row.Peers = e.kseg("doctor", path), []measure.Peer{{Contender: alone, Target: 1 / onePass}}
			row.Inputs, row.Note = []string{path}, e.memory(memoryMiB, "doctor", path)
		}})
	}
	return rows
}

func (p packer) discard(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	r, err := p.decompress(bufio.NewReaderSize(file, 128<<10))
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return errors.Join(err, r.Close())
}

// archive returns the path of a tar in which each partition has the log and its indexes.
func (e *env) archive(log string, partitions int, p packer) string {
	name := fmt.Sprint("archive-", partitions, p.extension)
	dir, err := e.store.Dir(name, func(dir string) error {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if p.compress == nil {
			return errors.Join(writeTar(file, filepath.Dir(log), partitions), file.Close())
		}
		w, err := p.compress(file)
		if err != nil {
			return errors.Join(err, file.Close())
		}
		return errors.Join(writeTar(w, filepath.Dir(log), partitions), w.Close(), file.Close())
	})
	e.check(err)
	return filepath.Join(dir, name)
}

func writeTar(w io.Writer, partition string, copies int) error {
	entries, err := os.ReadDir(partition)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(partition, entry.Name()))
		for n := 0; n < copies && err == nil; n++ {
			name := fmt.Sprintf("data/orders-%d/%s", n, entry.Name())
			header := &tar.Header{Name: name, Size: int64(len(data)), Mode: 0o644, ModTime: time.Now()}
			if err = archive.WriteHeader(header); err == nil {
				_, err = archive.Write(data)
			}
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
