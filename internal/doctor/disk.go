package doctor

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/audit"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/judge"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/whatif"
	"github.com/kseg/kseg/segment/facts"
)

// The codes of what is on a disk beside the partitions, and of where it is.
const (
	codeForeignBytes facts.Code = "foreign-bytes"
	codeUnaccounted  facts.Code = "space-unaccounted"
	codeTemporaryDir facts.Code = "log-dir-in-tmp"
)

func (e *exam) diskFindings() []facts.Finding {
	var findings []facts.Finding
	const leastNoted = 1 << 20
	much := func(bytes int64) bool {
		return e.pressure() != facts.Info && bytes >= max(e.LogBytes/leastShare, leastNoted)
	}
	if foreign := e.Usage.Kinds.Foreign.Allocated; much(foreign) {
		findings = append(findings, facts.Finding{
			Code: codeForeignBytes, Severity: facts.Info, Bytes: foreign, Message: "files that are not Kafka's lie among its own",
			Remedy: "Look for heap dumps, text logs and backups with du(1), and move them to another disk.",
		})
	}
	if beyond := e.Usage.UnaccountedBytes; beyond != nil && much(*beyond) {
		findings = append(findings, facts.Finding{
			Code: codeUnaccounted, Severity: facts.Info, Bytes: *beyond,
			Message: "df counts more than these files: other files on the same disk, or deleted ones that are still open",
			Remedy:  "lsof +L1 lists deleted files that are open. Their space returns when the process that holds them stops.",
		})
	}
	for b := range e.judge.Snapshot.Brokers {
		broker := &e.judge.Snapshot.Brokers[b]
		dirs := e.judge.Resolver.Broker(broker, e.judge.Version(broker)).Get("log.dirs")
		if dirs.Source != config.SourceDefault && slices.ContainsFunc(strings.Split(dirs.Value, ","), func(dir string) bool { return strings.HasPrefix(dir, "/tmp/") }) {
			findings = append(findings, facts.Finding{
				Code: codeTemporaryDir, Severity: facts.Info, Path: dirs.Path,
				Message: "log.dirs lies under /tmp, from which the system removes old files; the broker stops when it misses one",
				Remedy:  "Stop the broker, move the directory with its mtimes, and change log.dirs.",
			})
		}
	}
	return findings
}

// Stuck reports whether the disk is full under a broker that is not known to run. Such a broker
// cannot start, so no remedy that needs it can work.
func (d Disk) Stuck() bool {
	return d.State != Running && d.UsedBytes != nil && *d.UsedBytes >= *d.CapacityBytes-*d.CapacityBytes/100
}

// offlinePlan returns the gentlest way to make room for a broker to start, if one is stuck.
func (e *exam) offlinePlan() (Plan, bool) {
	i := slices.IndexFunc(e.Disks, Disk.Stuck)
	if i < 0 {
		return Plan{}, false
	}
	disk := e.Disks[i]
	// A start rewrites checkpoints and indexes, and appends to the metadata log.
	const ample = 256 << 20
	need := max(*disk.UsedBytes-*disk.CapacityBytes, 0) + min(*disk.CapacityBytes/50, ample)
	plan := Plan{Offline: true, Takes: "Seconds, and then the broker's start.", Check: "df shows the space, and the broker starts."}
	var words []string
	switch room := e.roomOn(disk); {
	case room.due >= need:
		plan.FreesBytes, plan.Loses = room.due, "Only what the broker would delete itself."
	case room.blockerBytes >= need:
		r := room.blocked
		words = []string{text.Flag("--topic", r.Topic), "--partition", strconv.Itoa(int(r.Number)), "--before", strconv.FormatInt(room.cut, 10)}
		plan.FreesBytes, plan.Loses = room.blockerBytes, "Only expired records, and the misdated ones that block them."
	case room.due+room.strays >= need:
		words = []string{"--stray"}
		plan.FreesBytes, plan.Loses = room.due+room.strays, "The stray directories, which no broker serves."
	default:
		words = []string{"--free", strconv.FormatInt(need, 10)}
		plan.FreesBytes, plan.Loses = need, "The oldest records, although they have not expired. Growing the disk loses nothing, and so does adding --move-to."
	}
	plan.Steps = []Step{
		{
			Text:    "The broker cannot start on a full disk. On its machine, with it stopped, this dry run prints the command that makes room:",
			Command: e.commandOn("prune", disk.Paths, words...),
		},
		{Text: "Then start the broker, and run kseg doctor again."},
	}
	return plan, true
}

// room is what can be freed on a disk without a broker.
type room struct {
	due, strays int64
	// blocked is the partition where a cut past a future timestamp frees most.
	blocked           *judge.Replica
	cut, blockerBytes int64
}

func (e *exam) roomOn(disk Disk) (room room) {
	for _, r := range e.judge.Replicas() {
		if !slices.Contains(disk.Paths, r.Dir.Path) {
			continue
		}
		for _, waste := range audit.Waste(r) {
			if waste.Code != audit.CodeStray {
				room.due += waste.Bytes
			} else if r.Disowned == "" {
				room.strays += waste.Bytes
			}
		}
		if !r.Managed() || r.Policy.Compact || config.IsInternal(r.Topic) || len(r.Segments) == 0 {
			continue
		}
		plan := r.Plan()
		room.due += closedBytes(r, plan.Deleted)
		if cut, ok := whatif.Unblock(r, plan); ok {
			if after, err := r.Cut(cut); err == nil && closedBytes(r, after.Plan().Deleted) > room.blockerBytes {
				room.blocked, room.cut, room.blockerBytes = r, cut, closedBytes(r, after.Plan().Deleted)
			}
		}
	}
	return room
}

// closedBytes returns the size of the oldest n segments, without the active one, which prune spares.
func closedBytes(r *judge.Replica, n int) (bytes int64) {
	for i := range min(n, len(r.Segments)-1) {
		bytes += r.Segments[i].Bytes
	}
	return bytes
}
