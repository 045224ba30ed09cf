package verify

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// leastFreeBytes is room for the checkpoints and the first pages of the indexes. A broker has
	// died with 20 KiB free.
	leastFreeBytes = 64 << 10
	// defaultMaxMapCount is Linux's own default.
	defaultMaxMapCount = 65530

	metaRemedy   = "Restore the file. It must hold the cluster's id and this node's id."
	quorumRemedy = "Remove it; the node writes it again. One of several controllers forgets its last vote with it, so start " +
		"that one only while the others have a leader."
	metadataRemedy = "Let the node fetch the metadata log again from a healthy quorum, or restore it from a backup."
)

func (s *starter) checkDir(dir *facts.Dir) {
	if s.holdsData(dir) {
		s.checkLogDir(dir)
	}
	if dir.Meta == nil && dir.Marker != facts.MarkerUnknown && s.options.Layout == nil && s.holdsMetadata(dir) {
		s.unsure = true
		s.findings = append(s.findings, facts.Finding{
			Code: CodeNoIdentity, Severity: facts.Warning, Path: filepath.Join(dir.Path, statefile.MetaFile),
			Message: "The file is missing or cannot be read. A KRaft broker does not start without it.", Remedy: metaRemedy,
		})
	}
	if disk := dir.FileSystem; s.options.OwnDisks && disk != nil && disk.TotalBytes > 0 && disk.AvailableBytes < leastFreeBytes {
		message := fmt.Sprintf("the disk has %s free, and the broker must write before retention can run", text.Bytes(disk.AvailableBytes))
		// Recovery writes to mapped indexes, where a full disk is a fault of the JVM and no IOException.
		if recovers := !s.markers || !dir.Marker.Clean(); recovers && !s.holdsMetadata(dir) {
			s.unsure, message = true, message+"; the recovery of its logs can also end the whole broker with an InternalError"
		}
		s.takeOffline(dir, facts.Finding{Path: dir.Path, Message: message, Remedy: finding.FreeSpace})
	}
}

func (s *starter) checkLogDir(dir *facts.Dir) {
	for _, name := range dir.Foreign {
		s.refuse(facts.Finding{
			Path: filepath.Join(dir.Path, name), Message: "this directory is not named like a partition",
			Remedy: "Move it out of the log directory. For lost+found, point log.dirs at a subdirectory of the mount.",
		})
	}
	for _, name := range dir.Malformed {
		f := facts.Finding{Path: filepath.Join(dir.Path, name), Message: "this file is malformed"}
		if name != statefile.CleanerFile || !s.options.CleanerOff {
			f = finding.Advise(f, "Correct or remove the file. This dry run says what removing it would do:",
				"kseg repair "+text.Path(dir.Path))
			s.takeOffline(dir, f)
		}
	}
}

func (s *starter) checkFiles(dir *facts.Dir, p *facts.Partition, l *loadableLog) {
	for _, name := range p.Misnamed {
		s.refuse(facts.Finding{
			Path: filepath.Join(p.Path, name), Message: "this file has the ending of one of Kafka's, but no offset for a name",
			Remedy: "Move it out of the partition.",
		}.In(p))
	}
	for _, name := range l.malformed {
		f := adviseRebuild(facts.Finding{Path: filepath.Join(p.Path, name), Message: "this file is malformed"}, p)
		switch {
		case name == statefile.QuorumStateFile:
			f = finding.Advise(f, quorumRemedy)
		case name == statefile.TopicIDFile && p.IsMetadataLog():
			f = finding.Advise(f, "Remove it. The node writes it again.")
		case name == statefile.TopicIDFile:
			f = finding.Advise(f, topicIDRemedy)
		}
		s.takeOffline(dir, f.In(p))
	}
	if !p.IsMetadataLog() {
		return
	}
	if l.badRaftSnapshot != "" {
		s.refuse(facts.Finding{Path: l.badRaftSnapshot, Message: "the newest metadata snapshot is damaged", Remedy: metadataRemedy}.In(p))
	}
	if n := len(p.Snapshots); len(l.segments) > 0 && l.segments[0].base > 0 && (n == 0 || p.Snapshots[n-1].EndOffset < l.segments[0].base) {
		message := fmt.Sprintf("the metadata log starts at offset %d, and no snapshot covers what came before", l.segments[0].base)
		s.refuse(facts.Finding{Message: message, Remedy: metadataRemedy}.In(p))
		if !p.Marker.Clean() {
			s.start.Obstacles[len(s.start.Obstacles)-1].Message += partition.CopyNote
		}
	}
}

func (s *starter) checkDuplicates() {
	type replica struct {
		statefile.TopicPartition
		state facts.State
	}
	seen := map[replica]*facts.Partition{}
	for dir, p := range s.broker.Partitions() {
		if p.State != facts.Live && p.State != facts.Future || p.Marker == facts.MarkerUnknown || p.IsMetadataLog() {
			continue
		}
		// A broker sets strays aside before it looks for duplicates.
		if !s.holdsData(dir) || lacksIdentity(dir) || isKRaft(dir) && p.TopicIDFile == facts.Missing ||
			s.options.settingsOf(p).Disowned != "" {
			continue
		}
		key := replica{statefile.TopicPartition{Topic: p.Topic, Number: p.Number}, p.State}
		if other, ok := seen[key]; ok && (!isKRaft(dir) || other.TopicID == p.TopicID) {
			s.refuse(facts.Finding{
				Message: "it has this partition twice, here and in " + other.Path,
				Remedy:  "Compare the two with kseg replicas, and move the worse one out of its log directory.",
			}.In(p))
		}
		seen[key] = p
	}
}

func isKRaft(dir *facts.Dir) bool { return dir.Meta != nil && dir.Meta.Version > 0 }

const topicIDRemedy = "Before the next start, copy partition.metadata from another partition of the same topic."

// checkIdentity finds a partition that a KRaft broker does not recognise as its own. The broker
// writes partition.metadata only before the first append.
func (s *starter) checkIdentity(dir *facts.Dir, p *facts.Partition, l *loadableLog, ps *PartitionStart) {
	settings := s.options.settingsOf(p)
	disowned := settings.Disowned
	if !isKRaft(dir) && disowned == "" || p.State != facts.Live || p.IsMetadataLog() || len(l.segments) == 0 {
		return
	}
	all := span(max(l.start, l.segments[0].base), l.segments[len(l.segments)-1].end)
	if all == nil || p.TopicIDFile != facts.Missing && disowned == "" {
		return
	}
	ps.SetAside, ps.Lost, ps.LogEndOffset, ps.AppendsUnreadable = true, []facts.OffsetRange{*all}, 0, false
	f := facts.Finding{Code: CodeSetAside, Severity: facts.Error, Offsets: all, DataLost: new(false), Bytes: p.Bytes()}
	if p.TopicIDFile == facts.Missing {
		f.Message = "The partition has no partition.metadata, so the broker renames it to -stray and serves an empty one in its place."
		f.Remedy = topicIDRemedy
	} else {
		f.Severity, f.Message = facts.Warning, "The broker will rename this directory to -stray and "+
			"stop serving it, because "+disowned+"."
		if !settings.Unwanted {
			f.Remedy = "Nothing shows that its topic was deleted or moved. If the records are needed, restore the metadata log or " +
				"partition.metadata, whichever is wrong, before the next start."
		}
		// A copy of a running broker may have the metadata of another moment.
		if dir.Locked || settings.Unwanted && !p.Marker.Clean() {
			f.Severity = facts.Info
		}
	}
	if !p.Marker.Clean() {
		f.Message += partition.CopyNote
	}
	s.findings = append(s.findings, f.In(p))
}

// countMappings warns from four fifths of the limit on. A broker maps a segment's two indexes when
// it first uses them, and the JVM needs mappings of its own.
func (p *Prediction) countMappings(b *facts.Broker, limit int64) {
	p.MaxMapCount = cmp.Or(limit, defaultMaxMapCount)
	byTopic := map[string]int64{}
	for _, partition := range b.Partitions() {
		byTopic[partition.Topic] += int64(len(partition.Segments))
		p.Mappings += 2 * int64(len(partition.Segments))
	}
	if p.Mappings < p.MaxMapCount-p.MaxMapCount/5 || len(byTopic) == 0 {
		return
	}
	topics := slices.SortedFunc(maps.Keys(byTopic), func(a, b string) int {
		return cmp.Or(cmp.Compare(byTopic[b], byTopic[a]), cmp.Compare(a, b))
	})
	for i, topic := range topics {
		topics[i] = fmt.Sprintf("%s (%s)", topic, text.Number(byTopic[topic]))
	}
	p.Findings = append(p.Findings, facts.Finding{
		Code: CodeMappings, Severity: facts.Warning, Path: b.Dirs[0].Path,
		Message: fmt.Sprintf("The indexes of %s can take %s memory mappings. "+
			"If vm.max_map_count is %s on the broker's machine, it may die with \"Map failed\". Most segments: %s.",
			text.Count(p.Mappings/2, "segment"), text.Number(p.Mappings), text.Number(p.MaxMapCount), text.List(topics, 3)),
		Remedy: fmt.Sprintf("Raise the limit (sysctl -w vm.max_map_count=%d), or those topics' segment.ms and segment.bytes.",
			max(262144, 2*p.Mappings)),
	})
}
