// Package start works out which directories each node starts on, and what its settings, its
// identities and the cluster's metadata mean for that start. Package verify plays the loading of the logs.
package start

import (
	"context"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

// Node is the directories on which one process starts. Their meta.properties need not agree.
type Node struct {
	// Broker has those directories, and the ids of the one that fits the settings best.
	Broker *facts.Broker
	// OwnDisks is set if they are no copies.
	OwnDisks bool

	model    *model.Model
	replicas map[string]*model.Replica // of all nodes, by path
	owner    *facts.Broker
	settings settings
	placement

	// disowned says, by path, why the node sets a partition aside, where the model says otherwise.
	disowned map[string]string
	// forgets is set if the node starts with an empty metadata log, and so sets every partition aside.
	forgets            bool
	obstacles, remarks []facts.Finding
	unsure             bool
}

// Nodes returns the nodes of a snapshot, in the order of its brokers.
func Nodes(m *model.Model) []*Node {
	replicas := make(map[string]*model.Replica, len(m.Replicas()))
	for _, r := range m.Replicas() {
		replicas[r.Path] = r
	}
	nodes := assemble(m)
	for _, n := range nodes {
		n.replicas, n.disowned, n.Broker = replicas, map[string]string{}, n.brokerOf(n.disks)
		n.OwnDisks = n.inPlace || !slices.ContainsFunc(m.Disks(), func(d model.Disk) bool { return d.Broker == n.owner && d.Copy })
		if slices.ContainsFunc(n.disks, isLogDir) {
			n.checkSettings()
			n.checkZooKeeper()
			n.checkIdentities()
			n.checkMetadataLog()
			n.checkPartitions()
		}
	}
	checkControllers(nodes)
	return nodes
}

func (n *Node) brokerOf(disks []identity.Disk) *facts.Broker {
	b := *n.owner
	b.Dirs = nil
	for _, d := range disks {
		b.Dirs = append(b.Dirs, *d.Dir)
	}
	return &b
}

// Predict tells from the facts alone what the node does at its next start.
func (n *Node) Predict() verify.Prediction {
	return n.complete(verify.Predict(n.Broker, n.options(verify.Options{})))
}

// Verify reads the node's partitions, also those in directories that it no longer uses, and predicts its start.
func (n *Node) Verify(ctx context.Context, options verify.Options) (*verify.BrokerResult, error) {
	options = n.options(options)
	result, err := verify.Broker(ctx, n.Broker, options)
	if err != nil {
		return nil, err
	}
	result.Prediction = n.complete(result.Prediction)
	unused, err := verify.Broker(ctx, n.brokerOf(n.unused), options)
	if err != nil {
		return nil, err
	}
	result.Partitions = append(result.Partitions, unused.Partitions...)
	return result, nil
}

func (n *Node) options(o verify.Options) verify.Options {
	o.OwnDisks, o.Layout, o.Settings = n.OwnDisks, n.layout, n.settingsOf
	o.CleanerOff = !n.model.Settings(n.owner).Bool("log.cleaner.enable")
	return o
}

func (n *Node) settingsOf(p *facts.Partition) verify.Settings {
	r := n.replicas[p.Path]
	ms, _ := r.Policy.Limits()
	_, limited := ms.Value()
	s := verify.Settings{
		Compacted: r.Policy.Compact, NeverExpires: !r.Policy.Delete || !limited,
		IndexInterval: new(int(r.Settings.Int("index.interval.bytes"))), Disowned: r.Disowned, Unwanted: r.Unwanted != "",
	}
	if why, known := n.disowned[p.Path]; known {
		s.Disowned = why
	} else if n.forgets {
		s.Disowned = "the metadata log is empty"
	}
	// A default that only stands in for the broker's value would raise false alarms.
	if room := r.Settings.Get("segment.index.bytes"); r.Managed() && (room.Source != config.SourceDefault || !room.Assumed) {
		s.IndexBytes = r.Settings.Int("segment.index.bytes")
	}
	return s
}

// complete adds to a prediction what was found here.
func (n *Node) complete(p verify.Prediction) verify.Prediction {
	for _, s := range []*verify.Start{&p.Start, p.SecondStart} {
		switch {
		case s == nil:
		case len(n.obstacles) > 0:
			s.Starts, s.Obstacles = new(false), slices.Concat(n.obstacles, s.Obstacles)
		case n.unsure && s.Starts != nil && *s.Starts:
			s.Starts = nil
		}
	}
	if n.forgets { // one finding speaks for all partitions
		p.Findings = slices.DeleteFunc(p.Findings, func(f facts.Finding) bool { return f.Code == finding.StartSetsAside })
	}
	p.Findings = slices.Concat(n.obstacles, n.remarks, p.Findings)
	return p
}

// stop notes a cause, which is a clause, for which the node does not start. Unless that is sure, it is a doubt.
func (n *Node) stop(sure bool, path, cause, remedy string) {
	if sure {
		f := finding.New(finding.StartRefused, path, "The broker will not start: "+cause+".")
		n.obstacles = append(n.obstacles, finding.Advise(f, remedy))
		return
	}
	f := finding.New(finding.StartInDoubt, path, "If the broker has just these files and settings, it will not start: "+cause+".")
	n.doubt(finding.Advise(f, remedy))
}

// doubt notes a finding that leaves the start unknown.
func (n *Node) doubt(f facts.Finding) { n.remarks, n.unsure = append(n.remarks, f), true }

func isLogDir(d identity.Disk) bool { return d.Marker != facts.MarkerUnknown }
