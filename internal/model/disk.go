package model

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/segment/facts"
)

// Disk is the storage under some of a broker's log directories.
type Disk struct {
	Broker *facts.Broker
	Dirs   []*facts.Dir
	// KafkaBytes is what the files that were read take on the broker's own disk.
	KafkaBytes int64
	// Partial is set if only some of the partitions were read.
	Partial bool
	// Copy is set if the files look like a copy, whose file system says nothing of the broker's.
	Copy bool
	// Source is FromFlag or FromFileSystem. It is empty, and the sizes are 0, if neither applies.
	Source string
	// Capacity is what the broker can fill: UsedBytes and what is still available to it.
	Capacity, UsedBytes int64
}

// The sources of a disk's capacity.
const (
	FromFlag       = "flag"
	FromFileSystem = "file-system"
)

// Disks returns each broker's disks. With a given capacity, a broker has one.
func (m *Model) Disks() []Disk {
	var disks []Disk
	for b := range m.Snapshot.Brokers {
		broker, first := &m.Snapshot.Brokers[b], len(disks)
		for d := range broker.Dirs {
			dir := &broker.Dirs[d]
			i := slices.IndexFunc(disks[first:], func(disk Disk) bool { return m.Options.Capacity > 0 || sameDevice(disk.Dirs[0], dir) })
			if i < 0 {
				i, disks = len(disks)-first, append(disks, Disk{Broker: broker})
			}
			disk := &disks[first+i]
			disk.Dirs, disk.Partial = append(disk.Dirs, dir), disk.Partial || dir.Partial
			disk.KafkaBytes += m.bytesIn(dir)
		}
	}
	for i := range disks {
		m.measure(&disks[i])
	}
	return disks
}

func sameDevice(a, b *facts.Dir) bool {
	return a.FileSystem == nil && b.FileSystem == nil || a.FileSystem != nil && b.FileSystem != nil && a.FileSystem.Device == b.FileSystem.Device
}

func (m *Model) measure(disk *Disk) {
	fileSystem := disk.Dirs[0].FileSystem
	running := slices.ContainsFunc(disk.Dirs, func(dir *facts.Dir) bool { return dir.Locked })
	// A broker's data is most of what is on its disk, and has the mtimes that the broker gave it.
	own := fileSystem != nil && (running || !m.reset[disk.Dirs[0]] && 2*disk.KafkaBytes >= fileSystem.UsedBytes ||
		m.isConfiguredDir(disk) || fileSystem.AvailableBytes == 0 && !m.reset[disk.Dirs[0]])
	disk.Copy = !own
	switch {
	case m.Options.Capacity > 0:
		disk.Source, disk.Capacity, disk.UsedBytes = FromFlag, m.Options.Capacity, disk.KafkaBytes
	case own:
		disk.Source, disk.UsedBytes = FromFileSystem, fileSystem.UsedBytes
		disk.Capacity = fileSystem.UsedBytes + fileSystem.AvailableBytes // as df counts, without root's reserve
	}
}

// isConfiguredDir reports whether the broker's settings name the very path that was read.
func (m *Model) isConfiguredDir(disk *Disk) bool {
	dirs := m.Resolver.Broker(disk.Broker, m.Version(disk.Broker)).Get("log.dirs")
	return dirs.Source != config.SourceDefault && filepath.IsAbs(disk.Dirs[0].Path) &&
		slices.ContainsFunc(strings.Split(dirs.Value, ","), func(path string) bool {
			return filepath.Clean(strings.TrimSpace(path)) == disk.Dirs[0].Path
		})
}

// bytesIn returns what a directory's files take, without the holes in its indexes, which a copy
// may have filled.
func (m *Model) bytesIn(dir *facts.Dir) int64 {
	var total int64
	surveyed := m.Snapshot.Detail >= facts.DetailSurvey
	if surveyed {
		total = besideLogs(dir.Usage, math.MaxInt64)
	}
	for i := range dir.Partitions {
		p := &dir.Partitions[i]
		if total += p.Bytes(); surveyed {
			// With the default interval, the indexes take 20 bytes for each 4 KiB of log.
			total += besideLogs(p.Usage, p.Bytes()/100)
			continue
		}
		for _, leftover := range p.Leftovers {
			total += leftover.Bytes
		}
	}
	return total
}

func besideLogs(u facts.Usage, mostIndexBytes int64) int64 {
	least := func(s facts.Size) int64 { return min(s.Apparent, s.Allocated) }
	return least(u.Snapshots) + least(u.Leftovers) + least(u.Bookkeeping) + least(u.Foreign) + min(least(u.Indexes), mostIndexBytes)
}
