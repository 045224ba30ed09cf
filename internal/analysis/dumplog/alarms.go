package dumplog

import (
	"bufio"
	"fmt"
	"io"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
)

// alarmKind is a kind of disagreement that is summed up after all files.
type alarmKind uint8

// The kinds, in the order in which they are printed.
const (
	offsetMismatch alarmKind = iota
	timestampMismatch
	timestampDisorder
	offsetNotFound
	offsetDisorder
	alarmKinds
)

var alarmTexts = [alarmKinds]struct{ heading, item string }{
	offsetMismatch:    {"Mismatches in :", "  Index offset: %d, log offset: %d\n"},
	timestampMismatch: {"Found timestamp mismatch in :", "  Index timestamp: %d, log timestamp: %d\n"},
	timestampDisorder: {"Found out of order timestamp in :", "  Index timestamp: %d, Previously indexed timestamp: %d\n"},
	offsetNotFound:    {"The following indexed offsets are not found in :", "Indexed offset: %d, found log offset: %d\n"},
	offsetDisorder:    {"Non-consecutive offsets in ", "  %d is followed by %d\n"},
}

// pair is the two numbers of an alarm's line.
type pair [2]int64

type fileAlarms struct {
	path  string
	pairs []pair
}

type alarms [alarmKinds][]fileAlarms

func (a *alarms) add(kind alarmKind, path string, p pair) {
	if n := len(a[kind]); n == 0 || a[kind][n-1].path != path {
		a[kind] = append(a[kind], fileAlarms{path: path})
	}
	last := &a[kind][len(a[kind])-1]
	last.pairs = append(last.pairs, p)
}

// write sums the alarms up on standard error, where a failure has nowhere to be reported.
func (a *alarms) write(stderr io.Writer) {
	w := bufio.NewWriter(stderr)
	for kind, files := range a {
		for _, file := range files {
			_, _ = fmt.Fprintln(w, alarmTexts[kind].heading+text.Safe(vfs.Abs(nil, file.path)))
			for _, p := range file.pairs {
				_, _ = fmt.Fprintf(w, alarmTexts[kind].item, p[0], p[1])
			}
		}
	}
	_ = w.Flush()
}
