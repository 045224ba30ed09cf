package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// MoveOptions say what [Session.Move] moves.
type MoveOptions struct {
	inspect.Options
	// From are partitions, or directories all of whose partitions are meant.
	From []string
	// To is another log directory of the same broker.
	To string
	// Free, unless zero, chooses among those partitions by size.
	Free int64
}

// MoveReport says what a move does, or has done.
type MoveReport struct {
	Applied bool   `json:"applied"`
	To      string `json:"to"`
	*MovePlan
	// Resumed is set if an interrupted move is being finished.
	Resumed bool `json:"resumed"`
	// DropsMarker is set if the target loses its clean marker, so that an unclean log is recovered.
	DropsMarker bool            `json:"dropsCleanMarker"`
	Findings    []facts.Finding `json:"findings"`
	// Running are the directories that a broker is using.
	Running []string `json:"running"`
	// Obstacle, in a dry run, says why this plan cannot be applied.
	Obstacle string `json:"obstacle,omitempty"`
	// Command applies the plan. The caller fills it in from Paths.
	Command string `json:"command,omitempty"`
	// Paths name the partitions one by one, so that a command with them can be repeated.
	Paths []string `json:"-"`
}

// Paths returns what a session must open. A partition is read with its log directory, where it may
// be missing by now.
func (o MoveOptions) Paths() []string {
	paths := []string{o.To}
	for _, path := range o.From {
		dir, _ := splitPartition(path)
		paths = append(paths, dir)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// splitPartition returns the log directory and the name of a partition, or else the path and "".
func splitPartition(path string) (dir, name string) {
	dir, name = filepath.Join(path, ".."), filepath.Base(vfs.Abs(nil, path))
	if _, named := statefile.ParseDirName(name); named && isLogDir(dir) && !isLogDir(path) {
		return dir, name
	}
	return path, ""
}

// mover is one run of [Session.Move].
type mover struct {
	*Session
	*MoveReport
	options MoveOptions
	model   *model.Model
	broker  *facts.Broker
	target  *facts.Dir
	sources []*facts.Dir
	// arrived are the target's live partitions, by name.
	arrived map[string]*facts.Partition
	// named are the partitions that were asked for one by one.
	named   map[*facts.Dir]map[string]bool
	journal journal
}

// Move plans and, if the session is to apply, moves partitions to another log directory.
func (s *Session) Move(ctx context.Context, options MoveOptions) (*MoveReport, error) {
	m, err := s.modelOfFiles(options.Options)
	if err != nil {
		return nil, err
	}
	mv := &mover{Session: s, MoveReport: &MoveReport{To: options.To, Running: s.running()}, options: options, model: m}
	for _, prepare := range []func() error{mv.findTarget, mv.readJournal, mv.findSources, mv.plan} {
		if err := prepare(); err != nil {
			return nil, refusal("%w", err)
		}
	}
	if !s.apply {
		return mv.MoveReport, nil
	}
	if mv.Obstacle != "" {
		return nil, refusal("%s", mv.Obstacle)
	}
	if err := mv.moveAll(ctx); err != nil {
		return nil, err
	}
	mv.Applied = true
	return mv.MoveReport, nil
}

func (mv *mover) findTarget() error {
	for b := range mv.Snapshot.Brokers {
		broker := &mv.Snapshot.Brokers[b]
		if d := slices.IndexFunc(broker.Dirs, func(dir facts.Dir) bool { return vfs.SameFile(dir.Path, mv.To) }); d >= 0 {
			mv.broker, mv.target = broker, &broker.Dirs[d]
		}
	}
	if mv.target == nil || mv.target.Meta == nil || mv.broker.ID == nil {
		return fmt.Errorf("--to: %s has no meta.properties that shows it to be a log directory of this broker. For a new disk, "+
			"add it to log.dirs and run kafka-storage format --ignore-formatted; under ZooKeeper, copy meta.properties there, "+
			"without any directory.id", mv.To)
	}
	mv.arrived = map[string]*facts.Partition{}
	for i := range mv.target.Partitions {
		if p := &mv.target.Partitions[i]; p.State == facts.Live {
			mv.arrived[p.Name()] = p
		}
	}
	return nil
}

// findSources matches the given paths with the directories that were read.
func (mv *mover) findSources() error {
	byPath, given := map[string]*facts.Dir{}, map[*facts.Dir]bool{}
	for b := range mv.Snapshot.Brokers {
		broker := &mv.Snapshot.Brokers[b]
		for d := range broker.Dirs {
			dir := &broker.Dirs[d]
			if err := mv.checkSource(broker, dir); err != nil {
				return err
			}
			if byPath[vfs.Resolve(nil, dir.Path)] = dir; dir != mv.target {
				mv.sources = append(mv.sources, dir)
			}
		}
	}
	if len(mv.sources) == 0 {
		return fmt.Errorf("--to: %s is where these partitions are; give another log directory of the broker", mv.To)
	}
	mv.named = map[*facts.Dir]map[string]bool{}
	for _, path := range mv.options.From {
		parent, name := splitPartition(path)
		dir := byPath[vfs.Resolve(nil, parent)]
		if _, err := os.Lstat(path); err != nil && mv.arrived[name] == nil {
			return err
		} else if !vfs.IsDir(nil, path) && name == "" {
			return fmt.Errorf("%s: move takes a log directory or a partition, not one file", path)
		}
		if mv.named[dir] == nil {
			mv.named[dir] = map[string]bool{}
		}
		mv.named[dir][name], given[dir] = true, given[dir] || name == ""
	}
	for dir := range mv.named {
		if dir == nil || given[dir] {
			delete(mv.named, dir)
		}
	}
	return nil
}

func (mv *mover) checkSource(b *facts.Broker, dir *facts.Dir) error {
	switch {
	case dir == mv.target:
	case dir.Meta == nil || b.ID == nil:
		return fmt.Errorf("%s has no meta.properties that shows whose log directory it is", dir.Path)
	case b.ClusterID != mv.broker.ClusterID:
		return fmt.Errorf("%s belongs to the cluster %s, and %s to %s", dir.Path, b.ClusterID, mv.To, mv.broker.ClusterID)
	case b != mv.broker:
		return fmt.Errorf("%s belongs to broker %d, and %s to broker %d; between brokers, kseg balance plans a reassignment",
			dir.Path, *b.ID, mv.To, *mv.broker.ID)
	case dir.Meta.DirectoryID != "" && dir.Meta.DirectoryID == mv.target.Meta.DirectoryID:
		return fmt.Errorf("%s and %s have the same directory id, so one is a copy of the other", dir.Path, mv.To)
	case twinOf(b, dir) != nil && (twinOf(b, dir) != mv.target || !mv.Resumed):
		return fmt.Errorf("one of %s and %s is a copy of the other; give only the one that the broker uses", dir.Path, twinOf(b, dir).Path)
	}
	for _, name := range dir.Malformed {
		if slices.Contains(checkpointFiles, name) {
			return fmt.Errorf("%s is malformed, so its lines cannot be moved; see kseg repair", filepath.Join(dir.Path, name))
		}
	}
	return nil
}

func (mv *mover) plan() error {
	request := MoveRequest{To: mv.target, Free: mv.options.Free, Room: mv.room()}
	again := mv.Resumed && request.Free > 0 && request.Free == mv.journal.Free
	if again {
		request.Free = 0
	}
	for _, r := range mv.model.Replicas() {
		names := mv.named[r.Dir]
		if again && mv.journal.has(r) || !again && (names == nil || names[dirName(r.Partition)]) {
			request.From = append(request.From, r)
		}
	}
	if request.Free > 0 && slices.ContainsFunc(mv.sources, func(dir *facts.Dir) bool { return !onSameDisk(dir.Path, mv.sources[0].Path) }) {
		return errors.New("--free makes room on one disk; give only the log directory that is full")
	}
	mv.MovePlan = planMove(request, mv.examine)
	for i := range mv.Partitions {
		move := &mv.Partitions[i]
		if there := mv.arrived[move.Name()]; there != nil && padded(there) {
			move.Unclean = true
		}
		mv.DropsMarker = mv.DropsMarker || move.Unclean && mv.target.Marker.Clean()
		mv.Paths = append(mv.Paths, move.Path)
	}
	if len(mv.Paths) == 0 {
		mv.Paths = mv.journal.arrivedPaths(mv.arrived)
	}
	mv.Findings = facts.SortFindings(mv.findings())
	mv.Obstacle = cmp.Or(mv.whyNotServed(), mv.whyUnfinished(), mv.whyNotAll(), mv.whyNoRoom())
	return nil
}

// examine returns why the files of a partition forbid its move, or nil. It takes the logs that have
// hard links out of what the move frees.
func (mv *mover) examine(move *Move) *Skip {
	r := move.from
	root, err := openPartition(r.Dir, r.Partition)
	if err != nil {
		return skipUnopened(err)
	}
	defer root.Close()
	entries, err := entriesOf(root, true)
	if err != nil {
		return skipFor(skipUnreadable, "it cannot be listed: %v", err)
	}
	if i := slices.IndexFunc(entries, func(e vfs.Entry) bool { return !e.Type.IsRegular() && !e.Type.IsDir() }); i >= 0 {
		return skipFor(skipLinked, "%s is a symbolic link, or otherwise not a regular file", entries[i].Name)
	}
	move.HardLinkedBytes = min(move.Bytes, hardLinkedIn(r.Path))
	move.Bytes -= move.HardLinkedBytes
	if _, err := os.Lstat(filepath.Join(mv.To, dirName(r.Partition))); err != nil {
		return nil
	}
	if there := mv.arrived[r.Name()]; there == nil || !mv.journal.has(r) || !holdsLogsOf(there, r.Partition) {
		return skipFor(skipDuplicate, "%s has a directory of that name already, which is not known to be a copy of "+
			"this one. The broker may refuse to start until you take one of the two out of its log directory", mv.To)
	}
	return nil
}

func skipUnopened(err error) *Skip {
	if errors.Is(err, errLinked) {
		return skipFor(skipLinked, "%v", err)
	}
	return skipFor(skipUnreadable, "it cannot be opened: %v", vfs.Cause(err))
}

// room counts as free what an interrupted copy has taken.
func (mv *mover) room() int64 {
	dir := *mv.target
	if dir.FileSystem != nil {
		dir.FileSystem = new(*dir.FileSystem)
		for _, name := range scratchIn(mv.To) {
			bytes, _ := treeBytes(filepath.Join(mv.To, name)) // what cannot be measured is not counted
			dir.FileSystem.AvailableBytes += bytes
		}
	}
	return RoomIn(&dir)
}

func (mv *mover) findings() []facts.Finding {
	findings := skipFindings(mv.Skipped)
	for _, move := range mv.Partitions {
		findings = append(findings, hardLinkFindings(move.from.Partition, move.HardLinkedBytes)...)
	}
	if i := slices.IndexFunc(mv.Partitions, func(x Move) bool { return onSameDisk(mv.To, x.from.Dir.Path) }); i >= 0 {
		f := finding.New(finding.MoveFreesNothing, mv.To, "this directory is on the same disk as "+
			mv.Partitions[i].from.Dir.Path+", so the move frees no space")
		f.Remedy = "To free space, give --to a log directory on another disk."
		findings = append(findings, f)
	}
	if !hasCheckpoints(mv.To) && !InLogDirs(mv.model, mv.broker, mv.target) {
		findings = append(findings, finding.New(finding.MoveTargetUnused, mv.To, "no broker has used this "+
			"directory yet, and kseg has no settings that show it in log.dirs"))
	}
	return findings
}

// whyNotServed says why the broker would not find its partitions in the target, and would serve
// empty ones in their place.
func (mv *mover) whyNotServed() string {
	if InLogDirs(mv.model, mv.broker, mv.target) {
		return ""
	}
	if slices.ContainsFunc(mv.sources, func(dir *facts.Dir) bool { return InLogDirs(mv.model, mv.broker, dir) }) {
		return "log.dirs does not name " + mv.To + ", so the broker would not find the partitions there"
	}
	if vfs.IsDir(nil, filepath.Join(mv.To, metadataFolder)) && !hasCheckpoints(mv.To) {
		return mv.To + " holds only the metadata log, as a metadata.log.dir does; give --config with a log.dirs that names it"
	}
	return ""
}

// whyNotAll says why the plan falls short of what was asked.
func (mv *mover) whyNotAll() string {
	if mv.Goal != nil && !mv.Goal.Reached {
		return fmt.Sprintf("kseg cannot free %s. %s has room for %s, and the partitions that fit there come to %s",
			text.Bytes(mv.Goal.Bytes), mv.To, text.Bytes(mv.room()), text.Bytes(mv.Goal.MostBytes))
	}
	if mv.options.Free > 0 {
		return ""
	}
	planned := map[string]bool{}
	for _, move := range mv.Partitions {
		planned[move.Path] = true
	}
	for _, r := range mv.model.Replicas() {
		if r.Dir == mv.target || !mv.named[r.Dir][dirName(r.Partition)] || planned[r.Path] {
			continue
		}
		if i := slices.IndexFunc(mv.Skipped, func(s Skip) bool { return s.Path == r.Path }); i >= 0 {
			return r.Path + " cannot be moved: " + mv.Skipped[i].Message
		}
		return r.Path + " cannot be moved: the broker does not serve it"
	}
	return ""
}

func (mv *mover) whyNoRoom() string {
	var needed int64
	for _, move := range mv.Partitions {
		if why := whyUnwritable(move.from.Dir.Path, 0); why != "" {
			return why
		}
		if mv.arrived[move.Name()] == nil && !onSameDisk(mv.To, move.from.Dir.Path) {
			bytes, err := treeBytes(move.Path)
			if needed += bytes; err != nil {
				return err.Error()
			}
		}
	}
	if needed > mv.room() {
		return fmt.Sprintf("the partitions take %s, and %s has room for %s if %s is to stay free for the broker's start",
			text.Bytes(needed), mv.To, text.Bytes(mv.room()), text.Bytes(reserveOf(mv.target)))
	}
	if len(mv.Partitions) == 0 {
		return ""
	}
	return whyUnwritable(mv.To, int64(len(checkpointFiles)+1)*block)
}
