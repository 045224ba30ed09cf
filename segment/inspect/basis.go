package inspect

import (
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Basis is what an answer rests on, and what was noticed on the way.
type Basis struct {
	Now int64 `json:"now"`
	// LastWrite is the newest sign on the disk of a broker at work.
	LastWrite *int64 `json:"lastWrite"`
	// KafkaVersions are the releases whose rules were applied.
	KafkaVersions []string     `json:"kafkaVersions"`
	Assumptions   []Assumption `json:"assumptions"`
	// Findings are ordered by severity and then by bytes.
	Findings []facts.Finding `json:"findings"`
}

// Assumption stands in for evidence that is missing.
type Assumption struct {
	// Code is broker-settings, topic-overrides, settings-in-force, high-watermark, kafka-version or mtime.
	Code string `json:"code"`
	// Message says what was assumed, and how to settle it.
	Message string `json:"message"`
	// Partitions counts those whose verdicts rest on it.
	Partitions int `json:"partitions"`
}

func basisOf(m *model.Model, replicas []*model.Replica, findings []facts.Finding) Basis {
	return Basis(model.BasisOf[Assumption](m, replicas, findings))
}

// Disk is the storage under some of a broker's log directories.
type Disk struct {
	BrokerID *int32   `json:"brokerId"`
	Paths    []string `json:"paths"`
	// KafkaBytes is what the files that were read take on it.
	KafkaBytes int64 `json:"kafkaBytes"`
	// Copy is set if the files look like a copy, whose file system says nothing of the broker's.
	Copy bool `json:"copy"`
	// Offline is set if the broker gave up a directory on it after an I/O error, and ran on.
	Offline bool `json:"offline,omitempty"`
	// CapacitySource is "flag" or "file-system". It is empty for a copy with no given capacity.
	CapacitySource string `json:"capacitySource,omitempty"`
	// CapacityBytes is UsedBytes and what the broker can still write.
	CapacityBytes *int64 `json:"capacityBytes"`
	// UsedBytes is nil if the capacity was given and only some of the partitions were read.
	UsedBytes *int64 `json:"usedBytes"`
}

func diskOf(d model.Disk) Disk {
	disk := Disk{BrokerID: d.Broker.ID, KafkaBytes: d.KafkaBytes, Copy: d.Copy, Offline: d.Offline, CapacitySource: d.Source}
	for _, dir := range d.Dirs {
		disk.Paths = append(disk.Paths, dir.Path)
	}
	if d.Source != "" {
		disk.CapacityBytes = new(d.Capacity)
	}
	if d.Measured() {
		disk.UsedBytes = new(d.UsedBytes)
	}
	return disk
}
