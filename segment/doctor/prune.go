package doctor

import (
	"context"

	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// ErrRefused means that the snapshot is of something that kseg prune does not take: an archive, an
// fs.FS, tiered storage or a single file.
var ErrRefused = repair.ErrRefused

// PruneOptions say what [PlanPrune] plans to remove. The zero value is what the broker itself would.
type PruneOptions struct {
	inspect.Options
	// Free, unless zero, adds the oldest segments until this many bytes go in all.
	Free int64
	// BeforeOffset, if set, takes the segments wholly below an offset, and no others; -1 is the high
	// watermark. It does not go with Free.
	BeforeOffset *int64
	// Stray adds the directories that are named -stray, if the cluster is seen to have given them up.
	Stray bool
	Read  inspect.ReadOptions
}

// PrunePlan is what kseg prune would remove. Its sizes are lengths of .log files.
type PrunePlan struct {
	inspect.Basis
	// Bytes is the space that is freed, and BeyondBytes the part of it that the broker would keep.
	Bytes       int64 `json:"bytes"`
	BeyondBytes int64 `json:"beyondRetentionBytes"`
	// Goal is nil unless an amount was asked for.
	Goal *inspect.Goal `json:"goal,omitempty"`
	// Unconfirmed are the topics that lose segments by settings which only this disk shows.
	Unconfirmed []string `json:"unconfirmedTopics"`
	// Partitions and Skipped are ordered by bytes.
	Partitions []Removal `json:"partitions"`
	Skipped    []Skip    `json:"skipped"`
	// Unread are the groups that would lose records which they have not read.
	Unread []inspect.Unread `json:"unread"`
	// Running are the directories that a broker is using. It must stop before anything is removed.
	Running []string `json:"running"`
	// Obstacle, unless empty, says why kseg prune could not apply the plan.
	Obstacle string `json:"obstacle,omitempty"`
}

// Removal is what would go from one partition directory.
type Removal struct {
	inspect.Identity
	Bytes int64 `json:"bytes"`
	// Directory is set if all of it goes.
	Directory bool `json:"directory,omitempty"`
	// Segments are the oldest ones, in order.
	Segments []Segment `json:"segments,omitempty"`
	// Leftovers name the files that a starting broker would remove.
	Leftovers []string `json:"leftovers,omitempty"`
}

// Segment is a segment that would go.
type Segment struct {
	BaseOffset int64 `json:"baseOffset"`
	Bytes      int64 `json:"bytes"`
	// Reason is start-offset, size, time, before or free.
	Reason retention.Reason `json:"reason"`
	// Beyond is set if the broker would keep it.
	Beyond bool `json:"beyondRetention"`
}

// Skip is a partition that is left alone.
type Skip struct {
	inspect.Identity
	// Bytes is what would have gone.
	Bytes int64 `json:"bytes"`
	// Reason is a code, such as assumption or damage, and Message explains it.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// PlanPrune is a dry run of kseg prune. It reads the batches of the segments that would go, to
// confirm their verdicts, unless the snapshot comes from scan files. Only the command applies a plan.
func PlanPrune(ctx context.Context, snap *facts.Snapshot, options PruneOptions) (*PrunePlan, error) {
	if before := options.BeforeOffset; options.Free < 0 || before != nil && (*before < -1 || options.Free > 0) {
		return nil, errkind.Newf(errkind.ErrOption,
			"give either a PruneOptions.Free above 0, or a PruneOptions.BeforeOffset of -1 or more")
	}
	session, err := repair.Preview(snap, options.Read)
	if err != nil {
		return nil, err
	}
	r, err := session.Prune(ctx, repair.PruneOptions{
		Options: options.Options, Stray: options.Stray,
		Change: inspect.Change{Free: options.Free, BeforeOffset: options.BeforeOffset},
	})
	if err != nil {
		return nil, err
	}
	return &PrunePlan{
		Basis: r.Basis, Bytes: r.Bytes, BeyondBytes: r.BeyondBytes, Goal: r.Goal, Unconfirmed: r.Unconfirmed,
		Partitions: convertAll(r.Partitions, removalOf),
		Skipped:    convertAll(r.Skipped, func(s repair.Skip) Skip { return Skip(s) }),
		Unread:     r.Unread, Running: r.Running, Obstacle: r.Obstacle,
	}, nil
}

func removalOf(r repair.Removal) Removal {
	removal := Removal{Identity: r.Identity, Bytes: r.Bytes, Directory: r.Directory, Leftovers: r.Leftovers}
	for _, s := range r.Segments {
		removal.Segments = append(removal.Segments, Segment(s))
	}
	return removal
}
