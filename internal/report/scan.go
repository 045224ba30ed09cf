package report

import (
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Scanned says what a scan file holds.
type Scanned struct {
	Path       string `json:"path"`
	Now        int64  `json:"now"`
	Brokers    int    `json:"brokerCount"`
	Partitions int    `json:"partitionCount"`
	Segments   int    `json:"segmentCount"`
	// ZooKeeperClusters counts the clusters in the ZooKeeper data that was saved too.
	ZooKeeperClusters int             `json:"zookeeperClusterCount,omitempty"`
	Findings          []facts.Finding `json:"findings"`
}

// ScannedOf describes the snapshot that was saved at path.
func ScannedOf(path string, snap *facts.Snapshot) Scanned {
	s := Scanned{Path: path, Now: snap.TakenAt, Brokers: len(snap.Brokers), Findings: facts.SortFindings(snap.Findings)}
	for b := range snap.Brokers {
		for _, p := range snap.Brokers[b].Partitions() {
			s.Partitions, s.Segments = s.Partitions+1, s.Segments+len(p.Segments)
		}
	}
	for _, server := range snap.ZooKeepers {
		s.ZooKeeperClusters += len(server.Clusters)
	}
	return s
}

// Scanned writes what a scan file holds.
func (p *Printer) Scanned(s Scanned) {
	p.Lead(s.Findings)
	if s.Brokers == 0 {
		p.Line("Saved what ZooKeeper has of %s to %s, without any credentials.",
			text.Count(s.ZooKeeperClusters, "cluster"), s.Path)
		p.Caveats(nil, s.Findings)
		return
	}
	p.Line("Saved a description of %s in %s of %s to %s.",
		text.Count(s.Segments, "segment"), text.Count(s.Partitions, "partition"), text.Count(s.Brokers, "broker"), s.Path)
	if s.ZooKeeperClusters > 0 {
		p.Line("It also holds what ZooKeeper has of %s, without any credentials.", text.Count(s.ZooKeeperClusters, "cluster"))
	}
	p.Caveats(nil, s.Findings)
}
