package verify

import (
	"context"
	"errors"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// checkSnapshots checks the producer snapshots, and notes those that a broker can load.
func (p *partitionCheck) checkSnapshots() {
	if p.Only != nil {
		return
	}
	offsets := p.listing.SnapshotOffsets(0, partition.End)
	for i, offset := range offsets {
		_, err := partition.ReadSnapshot(p.Partition, offset)
		corrupt, ok := errors.AsType[*partition.CorruptSnapshotError](err)
		if err == nil {
			p.log.snapshots = append(p.log.snapshots, offset)
			continue
		} else if !ok {
			p.unreadable(p.File(offset, ".snapshot"), err)
			continue
		}
		f := facts.Finding{
			Code: CodeSnapshot, Severity: facts.Warning, Path: corrupt.Path, DataLost: new(false),
			Message: sentence(err.Error()) + " A broker that needs it removes it, and replays the log from the snapshot before.",
		}
		if corrupt.Empty && i == len(offsets)-1 && !p.clean() {
			f.Severity = facts.Info // created, and not yet written
		}
		p.report(f)
	}
}

// checkRaftSnapshots checks the snapshots of the metadata log. A broker loads only the newest.
func (p *partitionCheck) checkRaftSnapshots(ctx context.Context) error {
	snapshots := p.listing.Of(statefile.RaftSnapshot)
	for i, file := range snapshots {
		s := p.newScan(partition.SegmentFiles{Log: file.Entry})
		if err := s.run(ctx, p); err != nil {
			return err
		}
		f := facts.Finding{Code: CodeRaftSnapshot, Severity: facts.Warning, Path: s.log}
		switch {
		case s.err != nil:
			p.unreadable(s.log, s.err)
			continue
		case len(s.damage) > 0:
			f.Position, f.Message = new(s.damage[0].Position), sentence(s.damage[0].detail)
		case !endsWithFooter(ctx, s.log, p.readOptions()):
			f.Position, f.Message = new(s.bytes), "The snapshot has no footer, so it is incomplete."
		default:
			continue
		}
		if i < len(snapshots)-1 {
			f.Message += " A broker does not use it, since there is a newer one."
		} else {
			f.Severity, f.Remedy = facts.Error, metadataRemedy
			p.log.badRaftSnapshot = s.log
		}
		p.report(f)
	}
	return ctx.Err()
}

func endsWithFooter(ctx context.Context, path string, options segment.Options) (footer bool) {
	err := partition.ViewFile(ctx, path, options, func(c *segment.Cursor) error {
		for c.Next() {
			if footer = false; c.Batch().Control() {
				r := c.Records()
				for r.Next() {
					kind, err := r.Record().ControlType()
					footer = err == nil && kind == record.ControlSnapshotFooter
				}
			}
		}
		return nil
	})
	return err == nil && footer
}
