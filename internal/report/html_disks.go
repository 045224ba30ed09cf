package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

const disksOnPage = 200

// diskView is one disk of one broker.
type diskView struct {
	Broker, Path, State string
	// Share is the length of its bar: how full it is or, if Measured is not set, its size beside the largest.
	Share    float64
	Measured bool
	// Level is error, warning or empty, and Use says the same in words.
	Level, Use string
	Tiles      []tile

	id         *int32
	fullness   float64
	logBytes   int64
	partitions []*inspect.PartitionRetention
	// beside is the bytes of Kafka's other files, and rest those of all else on the disk.
	beside, rest int64
}

var brokerStates = map[model.State]string{
	model.Running: "running", model.Stopped: "stopped", model.Crashed: "crashed", model.NotStopped: "running or crashed",
}

// diskViewsOf returns the disks, fullest first. Only the first few get a treemap.
func diskViewsOf(r *doctor.Report) []diskView {
	byDir := map[string][]*inspect.PartitionRetention{}
	for i := range r.Retention.Partitions {
		p := &r.Retention.Partitions[i]
		dir := optional(p.BrokerID) + filepath.Dir(p.Path)
		byDir[dir] = append(byDir[dir], p)
	}
	var views []diskView
	for _, d := range r.Disks {
		// The log directories of a copy lie on one disk, which is none of the broker's.
		each := len(d.Paths)
		if d.Copy && d.CapacityBytes == nil {
			each = 1
		}
		for paths := range slices.Chunk(d.Paths, max(each, 1)) {
			views = append(views, diskViewOf(d, paths, byDir, r.Now))
		}
	}
	slices.SortStableFunc(views, func(a, b diskView) int {
		return cmp.Or(cmp.Compare(b.fullness, a.fullness), cmp.Compare(b.logBytes, a.logBytes))
	})
	largest := int64(1)
	for _, v := range views {
		largest = max(largest, v.logBytes)
	}
	for i := range views {
		if !views[i].Measured {
			views[i].Share = float64(views[i].logBytes) / float64(largest)
		}
		if i < chartsOnPage {
			views[i].Tiles = treemapOf(&views[i])
		}
	}
	return views
}

func diskViewOf(d doctor.Disk, paths []string, byDir map[string][]*inspect.PartitionRetention, now int64) diskView {
	v := diskView{
		Broker: "Broker " + optional(d.BrokerID), Path: text.List(paths, 3), State: brokerStates[d.State],
		id: d.BrokerID, fullness: fullness(d),
	}
	for _, path := range paths {
		v.partitions = append(v.partitions, byDir[optional(d.BrokerID)+filepath.Clean(path)]...)
	}
	for _, p := range v.partitions {
		v.logBytes += p.Bytes
	}
	if len(paths) == len(d.Paths) {
		v.beside = d.KafkaBytes - v.logBytes
	}
	v.Use = fmt.Sprintf("%s of logs; its size is not known", text.Bytes(v.logBytes))
	if v.Measured = d.UsedBytes != nil && *d.CapacityBytes > 0; v.Measured {
		v.Share, v.rest = min(float64(*d.UsedBytes)/float64(*d.CapacityBytes), 1), *d.UsedBytes-d.KafkaBytes
		v.Use = cmp.Or(describeOutlook(d, now), text.Percent(*d.UsedBytes, *d.CapacityBytes)+" full")
	}
	switch {
	case d.Offline:
		v.Level, v.Use = "error", "offline; "+v.Use
	case v.Share >= 0.99:
		v.Level = "error"
	case v.Share >= 0.85:
		v.Level = "warning"
	}
	return v
}

// byBroker returns the fullest disks in the order of their brokers.
func byBroker(views []diskView) []diskView {
	return slices.SortedStableFunc(slices.Values(views[:min(len(views), disksOnPage)]), func(a, b diskView) int {
		return cmp.Or(cmp.Compare(*cmp.Or(a.id, new(int32(-1))), *cmp.Or(b.id, new(int32(-1)))), cmp.Compare(a.Path, b.Path))
	})
}
