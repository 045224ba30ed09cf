package model

import (
	"slices"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// versionRange is the releases that could have written a disk, and the likeliest of them.
type versionRange struct{ oldest, newest, likely retention.Version }

// line returns the last release of a line such as 3.9.
func line(major, minor int) retention.Version { return retention.Version{major, minor, 99, 99} }

func (r *versionRange) since(v retention.Version) {
	if v.AtLeast(r.oldest[:]...) {
		r.oldest = v
	}
}

func (r *versionRange) until(v retention.Version) {
	if r.newest.AtLeast(v[:]...) {
		r.newest = v
	}
}

// Version returns the release whose rules apply to b: the one given, or else the likeliest.
func (m *Model) Version(b *facts.Broker) retention.Version { return m.versions[b].likely }

// Versions names the releases whose rules apply to any broker, each once.
func (m *Model) Versions() (names []string) {
	for _, b := range m.Brokers() {
		if name := m.Version(b).String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (m *Model) inferVersion(b *facts.Broker) versionRange {
	if v := m.Options.KafkaVersion; v != (retention.Version{}) {
		return versionRange{v, v, v}
	}
	r := versionRange{oldest: retention.Version{0, 8}}
	for d := range b.Dirs {
		r.seeDir(b, &b.Dirs[d])
	}
	for _, p := range b.Partitions() {
		r.seePartition(p)
	}
	metadata := m.Metadata(b)
	if metadata != nil && metadata.Level > 0 {
		r.since(releaseOf(metadata.Level))
	}
	r.seeTree(m.Tree(b))
	if !r.newest.AtLeast(r.oldest[:]...) { // files of an older release were left behind
		r.newest = retention.Version{}
	}
	// metadata.version may lag behind the software, but seldom for long.
	if r.likely = r.newest; metadata != nil && metadata.Level > 0 {
		r.likely = line(r.oldest[0], r.oldest[1])
	} else if !r.oldest.AtLeast(0, 9) && looksLike08(b) {
		r.likely = line(0, 8)
	}
	return r
}

// looksLike08 reports whether a disk that shows no later release is a log directory with messages
// in the oldest format, and not just a part of one that was copied without its other files.
func looksLike08(b *facts.Broker) bool {
	for _, p := range b.Partitions() {
		if n := len(p.Segments); n > 0 && p.RecoveryPoint.State != facts.Missing && p.Segments[n-1].Scan != nil {
			if first := p.Segments[n-1].Scan.First; first != nil {
				return first.Magic == 0
			}
		}
	}
	return false
}

// mayTakeForLimit reports whether a topic has a negative retention.ms, on a broker that may be so old
// that it takes that for a limit.
func (m *Model) mayTakeForLimit(r *Replica) bool {
	return !m.versions[r.Broker].oldest.AtLeast(0, 9) && r.Settings.Int("retention.ms") < 0 &&
		r.Settings.Get("retention.ms").Source.OfTopic()
}

func (r *versionRange) seeDir(b *facts.Broker, dir *facts.Dir) {
	switch meta := dir.Meta; {
	case meta == nil:
	case meta.Version > 0:
		r.since(retention.Version{2, 8})
	case b.ClusterID != "":
		r.since(retention.Version{2, 4})
		r.until(line(3, 9)) // the last with ZooKeeper
	default:
		r.since(retention.Version{0, 9})
		r.until(line(2, 3))
	}
	if dir.Marker == facts.MarkerJSON || dir.Meta != nil && dir.Meta.DirectoryID != "" {
		r.since(retention.Version{3, 7})
	} else if dir.Marker == facts.MarkerEmpty {
		r.until(line(3, 6))
	}
}

func (r *versionRange) seePartition(p *facts.Partition) {
	if p.TopicID != "" {
		r.since(retention.Version{2, 8})
	}
	if p.Topic == facts.MetadataTopic {
		r.since(retention.Version{3, 0})
	}
	if len(p.Segments) == 0 {
		return
	}
	active := &p.Segments[len(p.Segments)-1]
	switch {
	case p.LogStart.State != facts.Missing, active.Scan != nil && active.Scan.First != nil && active.Scan.First.Magic == 2:
		r.since(retention.Version{0, 11})
	case active.TimeIndex != facts.Missing, p.Segments[0].TimeIndex != facts.Missing:
		r.since(retention.Version{0, 10, 1})
	}
}

// NeedsRelease returns the first release that can read the metadata of b's cluster, and whether the
// release that was given is older.
func (m *Model) NeedsRelease(b *facts.Broker) (first retention.Version, tooNew bool) {
	metadata := m.Metadata(b)
	if metadata == nil || metadata.Level == 0 {
		return first, false
	}
	first = releaseOf(metadata.Level)
	return first, !m.Options.KafkaVersion.AtLeast(first[:]...)
}

// releaseOf returns the first release that knows a level of metadata.version.
func releaseOf(level int16) retention.Version {
	release := retention.Version{3, 0}
	for first, v := range map[int16]retention.Version{
		2: {3, 1}, 3: {3, 2}, 4: {3, 3}, 8: {3, 4}, 9: {3, 5}, 12: {3, 6}, 15: {3, 7}, 20: {3, 8}, 21: {3, 9},
		22: {4, 0}, 26: {4, 1}, 28: {4, 2}, 30: {4, 3}, 31: {4, 4},
	} {
		if level >= first && v.AtLeast(release[:]...) {
			release = v
		}
	}
	return release
}

// ruleChanges are the releases from which retention differs from the one before. From 3.0 on,
// that is only for tiered topics.
var ruleChanges = []retention.Version{{0, 9}, {0, 10, 1}, {0, 11}, {0, 11, 0, 1}, {2, 1}, {2, 3}, {3, 0}, {3, 7}, {3, 9}, {4, 2}}

// dependsOnVersion reports whether another release that the disk allows deletes other segments.
func (m *Model) dependsOnVersion(r *Replica) bool {
	allowed := m.versions[r.Broker]
	others := slices.DeleteFunc(slices.Clone(ruleChanges), func(v retention.Version) bool {
		return allowed.oldest.AtLeast(v[:]...) || !allowed.newest.AtLeast(v[:]...) || v.AtLeast(3, 1) && r.Policy.Tiering == nil
	})
	if len(others) == 0 {
		return false
	}
	deleted := func(v retention.Version) int {
		policy := r.Policy
		policy.Version = v
		return retention.Plan(r.Partition, policy, r.Now).Deleted
	}
	first := deleted(allowed.oldest)
	return slices.ContainsFunc(others, func(v retention.Version) bool { return deleted(v) != first })
}
