package start

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// assembler shares a snapshot's directories out among nodes.
type assembler struct {
	model *model.Model
	// free are the directories that no node has yet.
	free []identity.Disk
	// at has the directories by their resolved paths.
	at    map[string]identity.Disk
	nodes []*Node
}

// assemble goes first by the paths in the settings, since a broker does too, and then by the ids on the disks.
func assemble(m *model.Model) []*Node {
	a := &assembler{model: m, at: map[string]identity.Disk{}}
	order := map[*facts.Broker]int{}
	for i := range m.Snapshot.Brokers {
		b := &m.Snapshot.Brokers[i]
		order[b] = i
		for d := range b.Dirs {
			disk := identity.Disk{Dir: &b.Dirs[d], Broker: b}
			if a.free = append(a.free, disk); disk.FS == nil {
				a.at[resolve(m, disk.Path)] = disk
			}
		}
	}
	ids := namedIDs(m.Snapshot)
	for _, id := range ids {
		a.addInPlace(id, len(ids) == 1)
	}
	for _, identified := range []bool{true, false} {
		for i := range m.Snapshot.Brokers {
			if b := &m.Snapshot.Brokers[i]; (b.ID != nil) == identified {
				a.addByIdentity(b)
			}
		}
	}
	slices.SortStableFunc(a.nodes, func(x, y *Node) int { return cmp.Compare(order[x.owner], order[y.owner]) })
	return a.nodes
}

// resolve returns the one name of a directory. The paths in a scan file are another machine's.
func resolve(m *model.Model, path string) string {
	if m.Snapshot.Saved {
		return filepath.Clean(path)
	}
	return vfs.Resolve(nil, path)
}

// namedIDs returns the node ids that the settings name, or else only nil.
func namedIDs(snap *facts.Snapshot) (ids []*int32) {
	seen := map[int32]bool{}
	for _, file := range snap.Configs {
		for _, s := range file.Sections {
			if s.Broker != nil && s.Layer == facts.LayerStatic && !seen[*s.Broker] {
				ids, seen[*s.Broker] = append(ids, s.Broker), true
			}
		}
	}
	if ids == nil {
		return []*int32{nil}
	}
	return ids
}

func hasID(b *facts.Broker, id *int32) bool { return b.ID != nil && id != nil && *b.ID == *id }

// addInPlace adds the node with this id if its settings name the very paths that were read. Nodes
// often have the same paths, so only the one source of settings is held against another node's disks.
func (a *assembler) addInPlace(id *int32, only bool) {
	s := settings{a.model.Settings(&facts.Broker{ID: id})}
	found := map[string]identity.Disk{}
	var owner *facts.Broker
	for _, name := range s.dirs() {
		d, ok := a.at[resolve(a.model, name)]
		if !ok || !filepath.IsAbs(name) || !slices.Contains(a.free, d) {
			continue
		}
		if found[name] = d; owner == nil || owner.ID == nil || !hasID(owner, id) && hasID(d.Broker, id) {
			owner = d.Broker
		}
	}
	elsewhere := slices.ContainsFunc(a.free, func(d identity.Disk) bool { return hasID(d.Broker, id) })
	if owner == nil || !hasID(owner, id) && (!only || owner.ID != nil && elsewhere) {
		return
	}
	for _, d := range found {
		a.take(func(other identity.Disk) bool { return other == d })
	}
	n := &Node{model: a.model, owner: owner, settings: s}
	n.place(found, a.takeAllOf(owner, id))
	a.nodes = append(a.nodes, n)
}

func (a *assembler) addByIdentity(b *facts.Broker) {
	if !slices.ContainsFunc(a.free, func(d identity.Disk) bool { return d.Broker == b }) {
		return
	}
	n := &Node{model: a.model, owner: b, settings: settings{a.model.Settings(b)}}
	disks := a.takeAllOf(b, nil)
	if id := n.settings.owner().NodeID; id != nil && b.ID != nil && *id != *b.ID {
		n.stop(false, cmp.Or(n.settings.get(keys.NodeID).Path, n.settings.get(keys.BrokerID).Path),
			fmt.Sprintf("the settings have the node id %d, but the disk has %d", *id, *b.ID),
			"Give the settings of the broker whose data this is.")
		n.settings = settings{}
	} else if b.ID == nil && len(a.nodes) > 0 {
		n.settings = settings{} // they are those of a node that has its directories
	}
	n.place(nil, disks)
	a.nodes = append(a.nodes, n)
}

func (a *assembler) take(wanted func(identity.Disk) bool) (taken []identity.Disk) {
	a.free = slices.DeleteFunc(a.free, func(d identity.Disk) bool {
		if !wanted(d) {
			return false
		}
		taken = append(taken, d)
		return true
	})
	return taken
}

// takeAllOf takes b's directories, and those without a usable meta.properties that are its too.
func (a *assembler) takeAllOf(b *facts.Broker, id *int32) []identity.Disk {
	return a.take(func(d identity.Disk) bool {
		return d.Broker == b || b.ID == nil && hasID(d.Broker, id) || d.Broker.ID == nil && isLogDir(d) && a.isOnlyHolder(b, d)
	})
}

// isOnlyHolder reports whether the metadata has b, and no other broker, in all the replicas of a directory.
func (a *assembler) isOnlyHolder(b *facts.Broker, d identity.Disk) bool {
	var holders []int32
	for i := range d.Partitions {
		p := &d.Partitions[i]
		assigned := a.model.Assignment(b, p.Topic, p.TopicID, p.Number)
		if assigned == nil || p.TopicID == "" || p.State != facts.Live {
			continue
		}
		if holders == nil {
			holders = slices.Clone(assigned.Replicas)
		}
		holders = slices.DeleteFunc(holders, func(id int32) bool { return !slices.Contains(assigned.Replicas, id) })
	}
	return len(holders) == 1 && hasID(b, &holders[0])
}
