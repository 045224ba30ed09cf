package whatif

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// Goal is how much to free: some bytes, or a percentage of the disk's size. The zero Goal is none.
type Goal struct {
	bytes   int64
	percent float64
}

// ParseGoal reads a size such as 20GiB, or a percentage such as 20%.
func ParseGoal(given string) (g Goal, err error) {
	if strings.HasSuffix(strings.TrimSpace(given), "%") {
		g.percent, err = forecast.ParsePercent(given)
	} else {
		g.bytes, err = text.ParseSize(given)
	}
	if err == nil && g.bytes <= 0 && g.percent <= 0 {
		err = errors.New("it is a size above 0")
	}
	return g, err
}

// Bytes returns the goal for a snapshot. A percentage is of all the disks on which freeing counts,
// apart from any that holds only the directory named except.
func (g Goal) Bytes(snap *facts.Snapshot, options model.Options, except string) (int64, error) {
	if g.percent == 0 {
		return g.bytes, nil
	}
	m, err := model.New(snap, options)
	if err != nil {
		return 0, err
	}
	var capacity int64
	relieves := m.Relieves()
	for _, disk := range m.Disks() {
		if !slices.ContainsFunc(disk.Dirs, func(dir *facts.Dir) bool { return relieves(dir) && !vfs.SameFile(dir.Path, except) }) {
			continue
		}
		if disk.Capacity == 0 {
			advice := "Give an amount such as --free 20GiB"
			if except == "" { // a move has several disks, and so no one capacity
				advice += ", or the disk's size with --capacity"
			}
			return 0, fmt.Errorf("%g%% is a part of the disk's size, which is not known, since %s looks like a copy. %s",
				g.percent, disk.Dirs[0].Path, advice)
		}
		capacity += disk.Capacity
	}
	return max(int64(math.Ceil(float64(capacity)*g.percent/100)), 1), nil
}
