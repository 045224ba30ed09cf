package dump

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// Source is a partition, or one file of batches.
type Source struct {
	// Partition gives at least the path, topic and number of the folder.
	Partition *facts.Partition
	// File, if set, is read in place of the partition's segments.
	File string
	// Ambiguous is set if topic and number do not tell this source from the others.
	Ambiguous bool
}

func (s *Source) isRaftSnapshot() bool { return strings.Contains(filepath.Base(s.File), ".checkpoint") }

// session is the reading of one source.
type session struct {
	*Source
	matcher
	query    *Query
	log      *partition.Log
	from, to int64
	// quiet is set while a first pass counts; troubled says whether it has met anything.
	quiet, troubled bool
	reported        map[findingKey]bool
}

// findingKey identifies a finding, which a seek and the read after it may both meet.
type findingKey struct {
	code          facts.Code
	path, message string
	position      int64
}

func openSession(ctx context.Context, source *Source, query *Query) (s *session, err error) {
	s = &session{Source: source, query: query, reported: map[findingKey]bool{}}
	s.matcher = newMatcher(query.Filter, query.codecFor(ctx, source))
	if s.log, err = s.open(ctx, query.Read.SkipDamaged); err != nil {
		return nil, err
	}
	if s.from, err = s.resolve(ctx, query.From, math.MinInt64, math.MinInt64); err != nil {
		return nil, err
	}
	s.to, err = s.resolve(ctx, query.To, s.from, partition.End)
	return s, err
}

func (s *session) open(ctx context.Context, skipDamaged bool) (*partition.Log, error) {
	options := s.query.Read
	options.SkipDamaged, options.OnFinding = skipDamaged, s.report
	if s.File == "" {
		return partition.OpenLog(ctx, s.Partition, options)
	}
	options.Segment.FS = s.Partition.FS
	log, err := partition.OpenFile(ctx, s.File, options)
	if err != nil && ctx.Err() == nil {
		s.report(notOpened(options.Segment.FS, s.File, err))
		return nil, fmt.Errorf("%w: %w", partition.ErrIncomplete, err)
	}
	return log, err
}

func notOpened(fsys fs.FS, path string, err error) facts.Finding {
	if _, lerr := vfs.Lstat(fsys, path); errors.Is(lerr, fs.ErrNotExist) {
		return facts.Finding{
			Code: finding.SegmentVanished, Severity: facts.Warning, Path: path,
			Message: "the file was removed or renamed before it could be read, as a running broker does",
			Remedy:  "Read a copy, or a stopped broker's directory, to get one consistent state.",
		}
	}
	return facts.Finding{
		Code: finding.Unreadable, Severity: facts.Error, Path: path,
		Message: "this cannot be read: " + vfs.Cause(err).Error(),
	}
}

// resolve turns a bound into an offset. A time is looked for from the offset from on.
func (s *session) resolve(ctx context.Context, b *Bound, from, unset int64) (int64, error) {
	switch {
	case b == nil:
		return unset, nil
	case b.IsTime:
		return s.log.OffsetAt(ctx, b.N, from)
	}
	return b.N, nil
}

func (s *session) report(f facts.Finding) {
	if s.quiet {
		s.troubled = s.troubled || f.Severity != facts.Info
		return
	}
	key := findingKey{code: f.Code, path: f.Path, message: f.Message}
	if f.Position != nil {
		key.position = *f.Position
	}
	if !s.reported[key] && s.query.Read.OnFinding != nil {
		s.query.Read.OnFinding(f.In(s.Partition))
	}
	if len(s.reported) < rememberedFindings {
		s.reported[key] = true
	}
}

// rememberedFindings bounds the memory spent on not repeating a finding.
const rememberedFindings = 1 << 12

// noteWithheld says where a consumer's view ends before the data does, and on what that end rests.
func (s *session) noteWithheld() {
	b, p := s.log.Bounds(), s.Partition
	if s.query.Read.View == partition.Disk || s.to <= b.End {
		return
	}
	switch {
	case b.End < b.HighWatermark:
		s.report(facts.Finding{
			Code: finding.RecordsWithheld, Severity: facts.Info, Path: s.File,
			Offsets: &facts.OffsetRange{First: b.End, Last: b.LogEnd - 1},
			Message: fmt.Sprintf("the output ends at offset %d, where a transaction is open", b.End),
			Remedy:  "--skip-open-transactions reads on without it, and --view uncommitted shows all the rest.",
		})
	case b.End < b.LogEnd:
		s.report(facts.Finding{
			Code: finding.RecordsWithheld, Severity: facts.Info, Offsets: &facts.OffsetRange{First: b.End, Last: b.LogEnd - 1},
			Message: fmt.Sprintf("the output ends at the checkpointed high watermark, %d", b.End),
			Remedy:  "Add --high-watermark end to see the rest, which may not have been replicated.",
		})
	}
	unknown := p.HighWatermark.State == facts.Missing || p.HighWatermark.State == facts.Unreadable
	if unknown && s.File == "" && !s.query.Read.AtLogEnd {
		s.report(facts.Finding{
			Code: finding.HighWatermarkAssumed, Severity: facts.Info,
			Message: "no checkpoint gives the high watermark, so the output runs to the end of the log. " +
				"The last records may not have been replicated",
			Remedy: "Copy replication-offset-checkpoint with the partition, or add --high-watermark end.",
		})
	}
}
