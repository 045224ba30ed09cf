package report

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

func healthy(r *doctor.Report) bool { return len(r.Causes) == 0 || r.Causes[0].Severity == facts.Info }

// placing returns a printer that can name the partitions of a diagnosis with their brokers and disks.
func placing(r *doctor.Report) *Printer {
	dirs := LogDirs{}
	for _, d := range r.Disks {
		for _, path := range d.Paths {
			dirs[filepath.Clean(path)] = d.BrokerID
		}
	}
	return &Printer{Dirs: dirs}
}

// DoctorHeadline returns the worst finding of a diagnosis in one sentence.
func DoctorHeadline(r *doctor.Report) string {
	if healthy(r) {
		return "No problems found."
	}
	if i := slices.IndexFunc(r.Disks, doctor.Disk.Stuck); i >= 0 && !r.Disks[i].Offline {
		if d := r.Disks[i]; len(r.Disks) > 1 {
			return "The disk of " + d.Paths[0] + " is full, and broker " + optional(d.BrokerID) +
				" will not start until space is freed."
		}
		return "The disk is full, and the broker will not start until space is freed."
	}
	worst := r.Causes[0].Finding
	subject, first := placing(r).subjectOf(worst), firstSentence(worst)
	if name, _, _ := strings.Cut(subject, " "); subject == "" || strings.Contains(first, " "+name+" on broker ") {
		return first
	}
	return subject + ": " + first
}

func firstSentence(f facts.Finding) string {
	first, _, _ := strings.Cut(messageOf(f), ". ")
	return sentence(first)
}

// doctorSummary says how much the logs take, and how the fullest disk and its broker stand.
func doctorSummary(r *doctor.Report) string {
	if len(r.Disks) == 0 {
		return zooKeeperAlone(r.Usage.ZooKeeper)
	}
	disk := slices.MaxFunc(r.Disks, func(a, b doctor.Disk) int { return cmp.Compare(fullness(a), fullness(b)) })
	summary := "The logs take " + text.Bytes(r.LogBytes) + " in " + placing(r).countPartitions(r.Partitions)
	name, broker := "The disk", "The broker"
	if len(r.Disks) > 1 {
		summary += " on " + text.Count(len(r.Disks), "disk")
		name = "The fullest, " + disk.Paths[0] + " of broker " + optional(disk.BrokerID) + ","
	}
	if summary += "."; describeOutlook(disk, r.Now) != "" {
		summary += " " + name + " is " + describeOutlook(disk, r.Now) + "."
	}
	if healthy(r) {
		return summary
	}
	several := slices.ContainsFunc(r.Disks, func(d doctor.Disk) bool {
		return optional(d.BrokerID) != optional(disk.BrokerID)
	})
	if several {
		broker = "Broker " + optional(disk.BrokerID)
	}
	if state := describeState(disk); state != "" && (!several || fullness(disk) >= 0) {
		summary += " " + broker + " " + state + "."
	}
	return summary + describeRelief(r, disk)
}

// describeRelief says what retention frees by itself, and how far the first remedy empties a disk.
func describeRelief(r *doctor.Report, disk doctor.Disk) (words string) {
	var byRetention int64
	if !disk.Stuck() {
		byRetention = r.ReclaimableBytes
	}
	if byRetention > 0 && disk.State == model.Running {
		words = " Retention will delete " + text.Bytes(byRetention) + " by itself."
	} else if byRetention > 0 {
		words = " A running broker would delete " + text.Bytes(byRetention) + " by itself."
	}
	plans := r.Causes[0].Plans
	if len(plans) > 0 && plans[0].FreesBytes > 0 && !plans[0].Estimated && len(r.Disks) == 1 && disk.UsedBytes != nil {
		after := max(*disk.UsedBytes-plans[0].FreesBytes-byRetention, 0)
		words += " After the first remedy below, the disk is " + text.Percent(after, *disk.CapacityBytes) + " full."
	}
	return words
}

func fullness(d doctor.Disk) float64 {
	if d.Offline {
		return 2 // it is what the summary must be about
	}
	if d.UsedBytes == nil || *d.CapacityBytes == 0 {
		return -1
	}
	return float64(*d.UsedBytes) / float64(*d.CapacityBytes)
}

func describeOutlook(d doctor.Disk, now int64) string {
	if d.UsedBytes == nil || len(d.Reaches) == 0 {
		return ""
	}
	used, capacity := *d.UsedBytes, *d.CapacityBytes
	outlook := text.Percent(used, capacity) + " full with " + text.Bytes(max(capacity-used, 0)) + " free"
	if full := d.Reaches[len(d.Reaches)-1].At; d.Stuck() {
		return outlook
	} else if full > now {
		outlook += ", and will be full " + inTime(full, now)
	} else if full == 0 && d.LevelBytes != nil {
		outlook += ", and will level off near " + text.Percent(max(used-d.Bytes, 0)+*d.LevelBytes, capacity)
	}
	return outlook
}

// describeState returns what follows "The broker", or nothing if its state is not known.
func describeState(d doctor.Disk) string {
	switch {
	case d.Offline && d.State == model.Running:
		return "is running, but has taken " + d.Paths[0] + " offline"
	case d.Offline && d.State == model.Unseen:
		return "has taken " + d.Paths[0] + " offline, and may be running on its other disks"
	}
	return map[model.State]string{
		model.Running: "is running", model.Stopped: "is stopped",
		model.Crashed:    "is down, and did not stop cleanly",
		model.NotStopped: "was running or had crashed when this was copied",
	}[d.State]
}
