package verify

import (
	"context"
	"errors"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// checkSnapshots checks the producer snapshots, and notes those that a broker can load.
func (p *partition) checkSnapshots() {
	if p.Only != nil {
		return
	}
	for i, file := range p.listing.snapshots {
		data, err := vfs.ReadFile(p.FS, file.path, limits.ProducerSnapshotBytes)
		if err != nil {
			p.unreadable(file.path, err)
			continue
		}
		if _, err = statefile.ParseSnapshot(data); err == nil {
			p.log.snapshots = append(p.log.snapshots, file.offset)
			continue
		}
		f := facts.Finding{
			Code: CodeSnapshot, Severity: facts.Warning, Path: file.path, DataLost: new(false),
			Message: sentence(err.Error()) + " A broker that needs it removes it, and replays the log from the snapshot before.",
		}
		if len(data) == 0 && i == len(p.listing.snapshots)-1 && !p.clean() {
			f.Severity = facts.Info // created, and not yet written
		}
		p.report(f)
	}
}

// checkRaftSnapshots checks the snapshots of the metadata log. A broker loads only the newest.
func (p *partition) checkRaftSnapshots(ctx context.Context) error {
	for i, file := range p.listing.raftSnapshots {
		s := newScan(files{log: file.path})
		if err := s.run(ctx, p); err != nil {
			return err
		}
		f := facts.Finding{Code: CodeRaftSnapshot, Severity: facts.Warning, Path: file.path}
		switch {
		case s.err != nil:
			p.unreadable(file.path, s.err)
			continue
		case len(s.damage) > 0:
			f.Position, f.Message = new(s.damage[0].Position), sentence(s.damage[0].detail)
		case !endsWithFooter(ctx, file.path, p.readOptions()):
			f.Position, f.Message = new(s.bytes), "The snapshot has no footer, so it was cut short."
		default:
			continue
		}
		if i < len(p.listing.raftSnapshots)-1 {
			f.Message += " A broker does not use it, since there is a newer one."
		} else {
			f.Severity, f.Remedy = facts.Error, metadataRemedy
			p.log.badRaftSnapshot = file.path
		}
		p.report(f)
	}
	return ctx.Err()
}

func endsWithFooter(ctx context.Context, path string, options segment.Options) (footer bool) {
	f, err := segment.Open(path, options)
	if err != nil {
		return false
	}
	err = f.View(ctx, func(c *segment.Cursor) error {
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
	return errors.Join(err, f.Close()) == nil && footer
}
