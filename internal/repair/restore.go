package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// RestoreReport says from which broker's copy the only controller gets its metadata log back.
type RestoreReport struct {
	Applied      bool   `json:"applied"`
	ControllerID int32  `json:"controllerId"`
	Path         string `json:"path"`
	// Replaces is set if the log at Path gives way to the one at Source, and is then kept in Kept.
	Replaces  bool   `json:"replaces"`
	Kept      string `json:"kept,omitempty"`
	SourceID  int32  `json:"sourceId"`
	Source    string `json:"source"`
	EndOffset int64  `json:"logEndOffset"`
	Topics    int    `json:"topics"`
	// DirectoryID, unless empty, goes into the controller's meta.properties.
	DirectoryID string          `json:"directoryId,omitempty"`
	Findings    []facts.Finding `json:"findings"`
	// Running has the controller's directory if it is in use.
	Running []string `json:"running"`
	// Obstacle, in a dry run, says why this plan cannot be applied.
	Obstacle string `json:"obstacle,omitempty"`
	// Command applies the plan. The caller fills it in, since it knows how it was called.
	Command string `json:"command,omitempty"`
}

// Changes reports whether there is anything to restore.
func (r *RestoreReport) Changes() bool { return r.Replaces || r.DirectoryID != "" }

// OpenForRestore is [Open] for [Session.Restore], which locks only the controller: brokers may run on.
func OpenForRestore(ctx context.Context, paths []string, load inspect.LoadOptions, apply bool) (*Session, error) {
	s, err := Open(ctx, paths, load, false)
	if err == nil {
		s.apply = apply
	}
	return s, err
}

// restorer is one run of [Session.Restore].
type restorer struct {
	*Session
	*RestoreReport
	log        *replica.MetadataLog
	controller *facts.Broker
	dir        *facts.Dir
	// own is the controller's copy, or nil.
	own *replica.MetadataCopy
}

// Restore plans and, if the session is to apply, gives a stopped controller the longest copy of the
// metadata log that its brokers have. It refuses if their copies conflict.
func (s *Session) Restore(ctx context.Context, options inspect.Options) (*RestoreReport, error) {
	m, err := s.modelOfFiles(options)
	if err != nil {
		return nil, err
	}
	logs, err := replica.CompareMetadata(ctx, m, s.read.SegmentOptions())
	if err != nil {
		return nil, err
	}
	if err := checkOneCluster(s.Snapshot, logs); err != nil {
		return nil, refusal("%w", err)
	}
	r := &restorer{Session: s, RestoreReport: &RestoreReport{Running: []string{}}, log: logs[0]}
	for _, prepare := range []func() error{r.checkSource, r.findController, r.checkCopies, r.plan} {
		if err := prepare(); err != nil {
			return nil, refusal("%w", err)
		}
	}
	if !s.apply {
		return r.RestoreReport, nil
	}
	if err := r.lockController(); err != nil {
		return nil, err
	}
	if err := r.restore(ctx); errors.Is(err, context.Canceled) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w\nNothing is lost. Run the same command again before you start the controller", r.Path, err)
	}
	r.Applied = true
	return r.RestoreReport, nil
}

const giveAllNodes = "give the log directories of the controller and of every broker"

func checkOneCluster(snap *facts.Snapshot, logs []*replica.MetadataLog) error {
	for b := range snap.Brokers {
		node, first := &snap.Brokers[b], &snap.Brokers[0]
		if node.ID == nil || node.ClusterID == "" {
			return fmt.Errorf("%s has no meta.properties that shows whose it is; %s", node.Dirs[0].Path, giveAllNodes)
		} else if node.ClusterID != first.ClusterID {
			return fmt.Errorf("%s belongs to the cluster %s, and %s to %s; format the controller with the brokers' cluster id",
				first.Dirs[0].Path, first.ClusterID, node.Dirs[0].Path, node.ClusterID)
		}
	}
	if len(logs) == 0 {
		return errors.New("no copy of the metadata log was found; " + giveAllNodes)
	}
	return nil
}

func (r *restorer) checkSource() error {
	switch source := r.log.Longest; {
	case len(r.log.Voters) > 1:
		return fmt.Errorf("the quorum has %d controllers, and kseg restores only a single one; "+
			"a controller that was formatted again fetches the log from the others", len(r.log.Voters))
	case source.Broken != "":
		return fmt.Errorf("the metadata log of %s is not one unbroken history: %s. "+
			"Give only the controller and the brokers whose copies are older than that, or a backup of one", source.Label(), source.Broken)
	case source.Controller:
		return errors.New("no broker's unbroken copy of the metadata log was found; " + giveAllNodes)
	case source.Broker.Metadata == nil || source.Broker.Metadata.Path != source.Path:
		return fmt.Errorf("%s has several metadata logs; give only the log directories that it uses", source.Label())
	}
	return nil
}

// findController goes by the quorum's voter or, if the log no longer names it, by the one node that
// is no broker.
func (r *restorer) findController() error {
	name, registered := "the controller", r.log.Longest.Broker.Metadata.Brokers
	isController := func(node *facts.Broker) bool {
		return node != r.log.Longest.Broker && len(registered) > 0 &&
			!slices.ContainsFunc(registered, func(b facts.Registration) bool { return b.ID == *node.ID })
	}
	if len(r.log.Voters) == 1 {
		name = "controller " + strconv.Itoa(int(r.log.Voters[0].ID))
		isController = func(node *facts.Broker) bool { return *node.ID == r.log.Voters[0].ID }
	}
	for b := range r.Snapshot.Brokers {
		if node := &r.Snapshot.Brokers[b]; isController(node) && r.controller != nil {
			return fmt.Errorf("both node %d and node %d may be controllers; kseg restores only a single one", *r.controller.ID, *node.ID)
		} else if isController(node) {
			r.controller = node
		}
	}
	if r.controller == nil {
		return fmt.Errorf("the directory of %s is not among the paths. If it was lost, make it with kafka-storage format --cluster-id %s, "+
			"and do not start the controller", name, r.log.ClusterID)
	}
	return r.findDirectory()
}

func (r *restorer) findDirectory() error {
	var dirs []*facts.Dir
	for _, c := range r.log.Copies {
		if c.Broker == r.controller {
			r.own, dirs = c, append(dirs, c.Dir)
		}
	}
	for d := range r.controller.Dirs {
		if r.own == nil {
			dirs = append(dirs, &r.controller.Dirs[d])
		}
	}
	if len(dirs) > 1 {
		return fmt.Errorf("both %s and %s may be where controller %d keeps its metadata log; give only that one",
			dirs[0].Path, dirs[1].Path, *r.controller.ID)
	}
	r.dir = dirs[0]
	if r.own != nil && r.own.Linked {
		return fmt.Errorf("%s: %w", r.own.Path, errLinked)
	}
	return nil
}

// checkCopies refuses where it cannot be told which history is the cluster's.
func (r *restorer) checkCopies() error {
	for _, c := range r.log.Copies {
		if c.FirstDifference != nil && (c != r.own || !c.Unrelated) {
			return fmt.Errorf("the metadata logs of %s and %s conflict from offset %d. Find out which is right with kseg replicas "+
				"and kseg dump, and take the other out of its log directory", r.log.Longest.Label(), c.Label(), *c.FirstDifference)
		}
	}
	return nil
}

func (r *restorer) plan() error {
	source := r.log.Longest
	r.ControllerID, r.Path = *r.controller.ID, filepath.Join(r.dir.Path, metadataFolder)
	r.SourceID, r.Source, r.EndOffset, r.Topics = *source.Broker.ID, source.Path, source.End, len(source.Broker.Metadata.Topics)
	r.Replaces = r.own == nil || r.own.Broken != "" || r.own.Unrelated || r.own.End < source.End
	if len(r.log.Voters) == 1 && r.log.Voters[0].DirectoryID != r.dir.Meta.DirectoryID {
		r.DirectoryID = r.log.Voters[0].DirectoryID
	}
	if model.Locked(r.controller) || r.own != nil && isOpen(r.own.Partition) {
		r.Running = []string{r.dir.Path}
	}
	if r.Findings = []facts.Finding{}; !r.Replaces {
		return nil
	}
	r.Kept = filepath.Join(r.Path, keptFolder)
	needed, err := treeBytes(source.Path)
	if r.own != nil {
		kept, keptErr := treeBytes(r.Path)
		needed, err = needed+kept, cmp.Or(err, keptErr)
	}
	r.Obstacle = whyUnwritable(r.dir.Path, needed)
	unknown, known := r.partitionsBySource()
	if len(unknown) > 0 && known == 0 {
		return fmt.Errorf("the longest metadata log, that of %s, has none of the topics on these disks, such as %s. "+
			"It was probably truncated when the new controller started; give a broker that has not run since, or a backup of one",
			source.Label(), unknown[0])
	}
	r.Findings = facts.SortFindings(r.findings(unknown))
	return err
}

// partitionsBySource names the partitions on the disks whose topics the chosen copy does not have,
// and counts the others.
func (r *restorer) partitionsBySource() (unknown []string, known int) {
	ids := map[string]bool{}
	for _, topic := range r.log.Longest.Broker.Metadata.Topics {
		ids[topic.ID] = true
	}
	for b := range r.Snapshot.Brokers {
		for _, p := range r.Snapshot.Brokers[b].Partitions() {
			if ids[p.TopicID] {
				known++
			} else if p.TopicID != "" && !p.IsMetadataLog() && p.State != facts.Delete {
				unknown = append(unknown, p.Name())
			}
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown), known
}

// findings says what shows that the chosen copy may not be the newest.
func (r *restorer) findings(unknown []string) (found []facts.Finding) {
	add := func(format string, args ...any) {
		found = append(found, finding.New(finding.MetadataMayBeStale, r.Source, fmt.Sprintf(format, args...)))
	}
	read := map[int32]bool{r.ControllerID: true}
	for _, c := range r.log.Copies {
		read[*c.Broker.ID] = true
		// Damage can hide how far a copy went. A controller's is expected to be short.
		if c.Broken != "" && !c.Unrelated && (!c.Controller || c.Offsets.LogEnd > r.EndOffset) {
			add("The copy of %s may be newer, and cannot be used: %s.", c.Label(), c.Broken)
			found[len(found)-1].Remedy = "Before you start any node, copy " + c.Path + " to a safe place. " +
				"Any topics and settings that only this copy has are missing from the restored log."
		}
	}
	var unread []string
	for _, b := range r.log.Longest.Broker.Metadata.Brokers {
		if !read[b.ID] {
			unread = append(unread, "broker "+strconv.Itoa(int(b.ID)))
		}
	}
	if len(unread) > 0 {
		add("The metadata log of %s was not given, and may be longer.", text.List(unread, 5))
	}
	if len(unknown) > 0 {
		add("It does not have the topics of %s. Unless those were deleted, they are newer, and become strays.", text.List(unknown, 5))
	}
	return found
}

// lockController takes the lock, and refuses if the controller has run since its files were read.
func (r *restorer) lockController() error {
	if r.Obstacle != "" {
		return refusal("%s", r.Obstacle)
	}
	if _, err := r.lockAll([]string{r.dir.Path}); err != nil {
		return err
	}
	if len(r.Running) > 0 { // before Kafka 3.7, a node that is only a controller takes no lock
		return refusal("%w", inUseError(r.Path))
	}
	if vfs.IsDir(nil, r.Path) != (r.own != nil) {
		return refusal("%s was not read, or was made a moment ago; repeat the command with the whole log directory", r.Path)
	}
	return nil
}
