package model

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// Disk is the storage under some of a broker's log directories.
type Disk struct {
	Broker *facts.Broker
	Dirs   []*facts.Dir
	// Replicas are those in Dirs.
	Replicas []*Replica
	// State is the broker's. Offline is set if it has given up a directory on this disk.
	State   State
	Offline bool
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

// Holds reports whether a replica lies on the disk.
func (d Disk) Holds(r *Replica) bool { return slices.Contains(d.Dirs, r.Dir) }

// Measured reports whether it is known how full the disk is.
func (d Disk) Measured() bool {
	return d.Source == FromFileSystem || d.Source == FromFlag && !d.Partial
}

// Full reports whether less than a hundredth of the disk is known to be free.
func (d Disk) Full() bool { return d.Measured() && d.UsedBytes >= d.Capacity-d.Capacity/100 }

// Disks returns each broker's disks. With a given capacity, a broker has one. The result is shared.
func (m *Model) Disks() []Disk { return m.disks() }

func (m *Model) listDisks() []Disk {
	byDir := map[*facts.Dir][]*Replica{}
	for _, r := range m.Replicas() {
		byDir[r.Dir] = append(byDir[r.Dir], r)
	}
	var all []Disk
	for b := range m.Snapshot.Brokers {
		broker := &m.Snapshot.Brokers[b]
		var disks []Disk
		for d := range broker.Dirs {
			dir := &broker.Dirs[d]
			i := slices.IndexFunc(disks, func(disk Disk) bool { return m.Options.Capacity > 0 || sameDevice(disk.Dirs[0], dir) })
			if i < 0 {
				i, disks = len(disks), append(disks, Disk{Broker: broker})
			}
			disk := &disks[i]
			disk.Dirs, disk.Replicas = append(disk.Dirs, dir), append(disk.Replicas, byDir[dir]...)
			disk.Partial, disk.Offline = disk.Partial || dir.Partial, disk.Offline || m.Offline(broker, dir)
			disk.KafkaBytes += m.bytesIn(dir)
		}
		// A nearly empty disk shows nothing by itself, but nobody copies half a broker.
		own := slices.ContainsFunc(disks, m.looksOwn)
		for _, disk := range disks {
			disk.measure(own, m.Options.Capacity)
			disk.State = m.stateOf(&disk)
			all = append(all, disk)
		}
	}
	return all
}

func sameDevice(a, b *facts.Dir) bool {
	return a.FileSystem == nil && b.FileSystem == nil ||
		a.FileSystem != nil && b.FileSystem != nil && a.FileSystem.Device == b.FileSystem.Device
}

// looksOwn reports whether a disk is the broker's and holds no copy: its data is most of what is on
// it, and has the mtimes that the broker gave it.
func (m *Model) looksOwn(disk Disk) bool {
	fileSystem := disk.Dirs[0].FileSystem
	return fileSystem != nil && (Locked(disk.Broker) || m.isConfiguredDir(disk) ||
		!m.reset[disk.Dirs[0]] && (2*disk.KafkaBytes >= fileSystem.UsedBytes || fileSystem.AvailableBytes == 0))
}

func (d *Disk) measure(own bool, capacity int64) {
	fileSystem := d.Dirs[0].FileSystem
	switch d.Copy = !own || fileSystem == nil; {
	case capacity > 0:
		d.Source, d.Capacity, d.UsedBytes = FromFlag, capacity, d.KafkaBytes
	case !d.Copy:
		d.Source, d.UsedBytes = FromFileSystem, fileSystem.UsedBytes
		d.Capacity = fileSystem.UsedBytes + fileSystem.AvailableBytes // as df counts, without root's reserve
	}
}

// isConfiguredDir reports whether the broker's settings name the very path that was read.
func (m *Model) isConfiguredDir(disk Disk) bool {
	return filepath.IsAbs(disk.Dirs[0].Path) && slices.Contains(m.Settings(disk.Broker).LogDirs(), disk.Dirs[0].Path)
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

// Name names the disk in a sentence, by its first directory and its broker.
func (d Disk) Name() string {
	if d.Broker.ID == nil {
		return d.Dirs[0].Path
	}
	return fmt.Sprintf("%s of broker %d", d.Dirs[0].Path, *d.Broker.ID)
}

// HighPercent is how full a disk must be to be short of space.
const HighPercent = 85

// ShortOfSpace returns the disks that are [HighPercent] full, if there are also others. Space that is
// freed on the others helps nobody.
func (m *Model) ShortOfSpace() []Disk {
	roomy := func(d Disk) bool { return !d.Measured() || d.UsedBytes < d.Capacity/100*HighPercent }
	short := slices.DeleteFunc(slices.Clone(m.Disks()), roomy)
	if len(short) == len(m.Disks()) {
		return nil
	}
	return short
}

// Relieves returns a test for the directories in which freeing space counts: those of the disks that
// are [Model.ShortOfSpace], or all if none is.
func (m *Model) Relieves() func(*facts.Dir) bool {
	dirs := map[*facts.Dir]bool{}
	for _, disk := range m.ShortOfSpace() {
		for _, dir := range disk.Dirs {
			dirs[dir] = true
		}
	}
	return func(dir *facts.Dir) bool { return len(dirs) == 0 || dirs[dir] }
}
