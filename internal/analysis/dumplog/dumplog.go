// Package dumplog prints Kafka's files as kafka-dump-log 4.4.0 does.
//
// On healthy files the standard output is the same byte for byte, secrets apart. Where that tool
// dies of an exception, [Dump] returns an error; what it only remarks on goes to standard error.
package dumplog

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
)

// KafkaVersion is the release whose tool this package follows.
const KafkaVersion = "4.4.0"

// Decoder says how keys and values are shown.
type Decoder uint8

// The decoders. Of several that are asked for, kafka-dump-log takes the first in this order.
const (
	NoData Decoder = iota
	Offsets
	Transactions
	ClusterMetadata
	RemoteLogMetadata
	ShareGroupState
	Text
)

// Options are kafka-dump-log's flags. Start from [Defaults].
type Options struct {
	// Files is the comma-separated list of paths.
	Files string
	// DeepIteration adds a line for each record. Any Decoder but NoData implies it.
	DeepIteration      bool
	Decoder            Decoder
	SkipRecordMetadata bool
	VerifyIndexOnly    bool
	IndexSanityCheck   bool
	MaxBytes           int32
	MaxMessageSize     int32

	// Terminal escapes the control characters in names and data.
	Terminal bool
	Segment  segment.Options
}

// unlimited is the MaxBytes that stands for the whole file.
const unlimited = math.MaxInt32

// Defaults returns the options of a call without flags.
func Defaults() Options { return Options{MaxBytes: unlimited, MaxMessageSize: 5 << 20} }

// Dump prints each of the files. The first that cannot be dumped ends the call.
func Dump(ctx context.Context, options Options, stdout, stderr io.Writer) error {
	fsys, err := source.Open(ctx, options.Segment.FS, nil, source.Options{Files: splitFiles(options.Files)})
	if err != nil {
		return err
	}
	options.Segment.FS = fsys
	d := dumper{Options: options, out: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr}
	for _, path := range splitFiles(options.Files) {
		if err := cmp.Or(ctx.Err(), d.dumpFile(ctx, path), d.out.Flush()); err != nil {
			return err
		}
	}
	d.alarms.write(stderr)
	return nil
}

type dumper struct {
	Options
	// out keeps its first error, so that only long loops and the final Flush look for one.
	out    *bufio.Writer
	stderr io.Writer
	alarms alarms
}

func (d *dumper) dumpFile(ctx context.Context, path string) error {
	d.println("Dumping " + path)
	switch filepath.Ext(path) {
	case ".log":
		return d.dumpLog(ctx, path)
	case ".checkpoint":
		return d.dumpRaftSnapshot(ctx, path)
	case ".index":
		return d.dumpIndex(ctx, path, d.dumpOffsets)
	case ".timeindex":
		return d.dumpIndex(ctx, path, d.dumpTimes)
	case ".txnindex":
		return d.dumpTxnIndex(path)
	case ".snapshot":
		return d.dumpProducers(path)
	default:
		d.remark("Ignoring unknown file " + path)
		return nil
	}
}

func (d *dumper) println(s string) {
	if d.Terminal {
		s = text.Safe(s)
	}
	_, _ = d.out.WriteString(s + "\n")
}

// newLine returns an empty line to fill and pass to writeLine.
func (d *dumper) newLine() line { return d.out.AvailableBuffer() }

func (d *dumper) writeLine(l line) error {
	_, err := d.out.Write(append(l, '\n'))
	return err
}

func (d *dumper) remark(s string) {
	_ = d.out.Flush()
	_, _ = fmt.Fprintln(d.stderr, text.Safe(s))
}

// splitFiles splits the list and tidies each path as Java does: empty paths at the end of the
// list go, and so do doubled and final separators, but dots stay.
func splitFiles(list string) []string {
	const separator = string(os.PathSeparator)
	trimmed := strings.TrimRight(list, ",")
	if trimmed == "" && list != "" {
		return nil
	}
	paths := strings.Split(trimmed, ",")
	for i, path := range paths {
		path = filepath.FromSlash(path)
		volume := filepath.VolumeName(path)
		path = path[len(volume):]
		for strings.Contains(path, separator+separator) {
			path = strings.ReplaceAll(path, separator+separator, separator)
		}
		if path != separator {
			path = strings.TrimSuffix(path, separator)
		}
		paths[i] = volume + path
	}
	return paths
}

// baseOffset returns the number before the first dot of a file's name, and the path up to that dot.
func baseOffset(path string) (base int64, stem string, err error) {
	dir, name := filepath.Split(path)
	number, _, _ := strings.Cut(name, ".")
	if base, err = strconv.ParseInt(number, 10, 64); err != nil {
		return 0, "", fmt.Errorf("%s: the name does not begin with a base offset", path)
	}
	return base, dir + number, nil
}
