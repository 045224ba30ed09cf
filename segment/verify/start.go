package verify

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// Prediction is what a broker would do if it were started on its directories as they are.
type Prediction struct {
	// Start is the next start.
	Start Start `json:"start"`
	// SecondStart is a start without the clean marker. A broker removes the marker before it loads
	// anything, so this is what follows a start that fails. It is nil if no directory has one.
	SecondStart *Start `json:"secondStart,omitempty"`
	// Mappings is how many memory mappings the indexes can take, of the MaxMapCount that a process
	// may have.
	Mappings    int64 `json:"mappings"`
	MaxMapCount int64 `json:"maxMapCount"`
	// Findings are about Start and Mappings.
	Findings []facts.Finding `json:"findings,omitempty"`
}

// Start is one start of a broker.
type Start struct {
	// Starts is nil if nothing that was seen stops the broker, but not everything was seen.
	Starts *bool `json:"starts"`
	// Obstacles are the findings that stop the broker, or take a directory offline.
	Obstacles []facts.Finding `json:"obstacles,omitempty"`
	// RescanBytes is how much of the partitions the broker reads to recover them. MetadataBytes is
	// the metadata log, all of which it reads at every start.
	RescanBytes   int64 `json:"rescanBytes"`
	MetadataBytes int64 `json:"metadataBytes,omitempty"`
	// Partitions are those that have segments to rebuild or offsets that are lost. They come true
	// once the obstacles are out of the way.
	Partitions []PartitionStart `json:"partitions,omitempty"`
}

// PartitionStart is what a start does to one partition.
type PartitionStart struct {
	Path      string `json:"path"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// LogEndOffset is the offset that the next record gets.
	LogEndOffset int64 `json:"logEndOffset"`
	// Rebuilt has the base offsets of the segments that are recovered for want of an index.
	Rebuilt []int64 `json:"rebuilt,omitempty"`
	// Cut are the offsets whose bytes the broker destroys.
	Cut []facts.OffsetRange `json:"cut,omitempty"`
	// Lost are all the offsets at which a consumer cannot get the record afterwards, even by
	// seeking. They include Cut.
	Lost []facts.OffsetRange `json:"lost,omitempty"`
	// AppendsUnreadable is set if new records are acknowledged, and then cannot be read.
	AppendsUnreadable bool `json:"appendsUnreadable,omitempty"`
	// SetAside is set if the broker renames the directory to -stray, and so serves none of it.
	SetAside bool `json:"setAside,omitempty"`
}

// Predict tells from the facts alone what a starting broker would do. It takes every batch as sound
// that the facts do not speak of, so only [Broker] can promise a start without loss. The facts must
// have at least [facts.DetailSurvey], or a malformed leader epoch checkpoint goes unseen.
func Predict(b *facts.Broker, options Options) Prediction {
	return predict(b, options, func(p *facts.Partition) *loadableLog {
		if p.Only != nil {
			return nil
		}
		return logOf(p, options.settingsOf(p))
	})
}

func predict(b *facts.Broker, options Options, logOf func(*facts.Partition) *loadableLog) Prediction {
	first := starter{broker: b, options: options, logOf: logOf, markers: true}
	prediction := Prediction{Start: first.run()}
	prediction.Findings = slices.Concat(prediction.Start.Obstacles, first.findings)
	if slices.ContainsFunc(b.Dirs, func(d facts.Dir) bool { return d.Marker.Clean() }) {
		second := starter{broker: b, options: options, logOf: logOf}
		prediction.SecondStart = new(second.run())
	}
	prediction.countMappings(b, options.MaxMapCount)
	return prediction
}

// starter plays one start.
type starter struct {
	broker  *facts.Broker
	options Options
	logOf   func(*facts.Partition) *loadableLog
	// markers is set if the clean markers count.
	markers bool

	start    Start
	findings []facts.Finding
	unsure   bool
}

func (s *starter) run() Start {
	s.checkDuplicates()
	online := 0
	var offline []int // among the obstacles
	for i := range s.broker.Dirs {
		dir := &s.broker.Dirs[i]
		before := len(s.start.Obstacles)
		s.loadDir(dir)
		down := false
		for at := before; at < len(s.start.Obstacles); at++ {
			if s.start.Obstacles[at].Code == CodeOffline {
				offline, down = append(offline, at), true
			}
		}
		if !down && s.holdsData(dir) {
			online++
		}
	}
	for _, at := range offline {
		if f := &s.start.Obstacles[at]; online == 0 {
			f.Code, f.Message = CodeRefuses, "The broker will not start: "+f.Message+", which takes its only log directory offline."
		} else {
			f.Message = "The broker starts, but takes this log directory offline: " + f.Message + "."
		}
	}
	refuses := slices.ContainsFunc(s.start.Obstacles, func(f facts.Finding) bool { return f.Code == CodeRefuses })
	if refuses || !s.unsure {
		s.start.Starts = new(!refuses)
	}
	return s.start
}

// holdsData is false for a metadata.log.dir, which cannot stand in for a log directory.
func (s *starter) holdsData(dir *facts.Dir) bool {
	if layout := s.options.Layout; layout != nil {
		return slices.Contains(layout.LogDirs, dir.Path)
	}
	return !dir.OnlyMetadata()
}

func (s *starter) holdsMetadata(dir *facts.Dir) bool {
	if layout := s.options.Layout; layout != nil && layout.MetadataDir != "" {
		return dir.Path == layout.MetadataDir
	}
	return slices.ContainsFunc(dir.Partitions, func(p facts.Partition) bool { return p.IsMetadataLog() })
}

// lacksIdentity reports whether meta.properties is malformed, so that the broker looks no further.
func lacksIdentity(dir *facts.Dir) bool { return slices.Contains(dir.Malformed, statefile.MetaFile) }

// unseen reports whether a file on which the start depends is there, and was not read.
func unseen(p *facts.Partition) bool {
	states := []facts.Presence{p.HighWatermark.State, p.RecoveryPoint.State, p.LogStart.State, p.CleanerOffset.State, p.TopicIDFile}
	return slices.Contains(states, facts.Unreadable)
}

func (s *starter) loadDir(dir *facts.Dir) {
	s.unsure = s.unsure || dir.Partial || dir.Marker == facts.MarkerUnknown
	if lacksIdentity(dir) {
		s.takeOffline(dir, facts.Finding{
			Path: filepath.Join(dir.Path, statefile.MetaFile), Message: "this file is malformed", Remedy: metaRemedy,
		})
		return
	}
	s.checkDir(dir)
	for i := range dir.Partitions {
		p := &dir.Partitions[i]
		if !p.IsMetadataLog() && !s.holdsData(dir) {
			continue
		}
		l := s.logOf(p)
		if l == nil {
			s.unsure = true
			continue
		}
		s.unsure = s.unsure || unseen(p) && len(dir.Malformed)+len(l.malformed) == 0
		s.checkFiles(dir, p, l)
		if dir.Marker != facts.MarkerUnknown {
			s.loadPartition(dir, p, l)
		}
	}
}

func (s *starter) loadPartition(dir *facts.Dir, p *facts.Partition, l *loadableLog) {
	o := l.load(s.markers && dir.Marker.Clean() && !p.IsMetadataLog())
	if p.IsMetadataLog() {
		s.start.MetadataBytes += o.rescanBytes
	} else {
		s.start.RescanBytes += o.rescanBytes
	}
	if o.failure != nil {
		f := facts.Finding{Path: o.failed, Position: new(o.failure.position), Message: o.failure.cause, Remedy: o.failure.remedy}
		if f.Remedy == "" {
			f = adviseSalvage(f, p)
		}
		s.refuse(f.In(p))
		return
	}
	ps := PartitionStart{
		Path: p.Path, Topic: p.Topic, Partition: p.Number, LogEndOffset: o.logEnd,
		Rebuilt: o.rebuilt, Lost: o.lost, AppendsUnreadable: o.stuck != nil,
	}
	for _, c := range o.cuts {
		if ps.Cut = append(ps.Cut, c.offsets); c.why != "" {
			s.reportCut(p, c)
		}
	}
	ps.Cut = joined(ps.Cut)
	if o.stuck != nil {
		s.reportStuck(p, o)
	}
	s.checkIdentity(dir, p, l, &ps)
	if len(ps.Rebuilt) > 0 || len(ps.Lost) > 0 || ps.AppendsUnreadable {
		s.start.Partitions = append(s.start.Partitions, ps)
	}
}

func (s *starter) reportCut(p *facts.Partition, c cut) {
	f := facts.Finding{
		Code: CodeCuts, Severity: facts.Error, Path: c.path, Offsets: new(c.offsets), DataLost: new(true),
		Message: fmt.Sprintf("The broker will delete %s at its next start. %s", partition.Describe(c.offsets), c.why),
		Remedy: "Do not start the broker yet. Copy the partition's directory to a safe place, " +
			"and then repair the damage that kseg verify reports in it.",
	}
	if c.path == "" {
		f.Code, f.Remedy = CodePastEnd, "If the entry is wrong, correct it before the next start. If segments are missing, restore them."
	}
	inActive := len(p.Segments) > 0 && c.path == p.File(p.Segments[len(p.Segments)-1].BaseOffset, ".log")
	if !p.Marker.Clean() && (c.path == "" || inActive) {
		f.Message += partition.CopyNote
	}
	if p.IsMetadataLog() {
		s.unsure, f.Remedy = true, metadataRemedy // it depends on what the records said, and on the quorum
	}
	s.findings = append(s.findings, f.In(p))
}

func (s *starter) reportStuck(p *facts.Partition, o outcome) {
	s.findings = append(s.findings, facts.Finding{
		Code: CodeUnusable, Severity: facts.Error, Path: o.stuck.path, Offsets: span(o.logEnd, o.stuck.end),
		DataLost: new(o.logEnd < o.stuck.end),
		Message: fmt.Sprintf("The broker was shut down cleanly, so it will not check this log, "+
			"and takes %d as the log's end. It will acknowledge new records that no consumer can read.", o.logEnd),
		Remedy: "Do not start the broker yet. Run kseg repair on the partition.",
	}.In(p))
}

// refuse adds an obstacle. Its message is a clause.
func (s *starter) refuse(f facts.Finding) {
	f.Code, f.Severity, f.Message = CodeRefuses, facts.Error, "The broker will not start: "+f.Message+"."
	s.start.Obstacles = append(s.start.Obstacles, f)
}

// takeOffline adds an obstacle that costs one log directory, unless that holds the metadata log.
// Its message is a clause, which run completes.
func (s *starter) takeOffline(dir *facts.Dir, f facts.Finding) {
	if s.holdsMetadata(dir) {
		f.Message += ", which takes the directory of the metadata log offline"
		s.refuse(f)
		return
	}
	f.Code, f.Severity = CodeOffline, facts.Error
	s.start.Obstacles = append(s.start.Obstacles, f)
}
