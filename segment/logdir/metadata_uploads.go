package logdir

import (
	"cmp"
	"context"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// readUploads replays a broker's partitions of the remote log metadata topic. One that has lost
// records gives no uploads at all, since a lost record may have withdrawn any of them.
func readUploads(ctx context.Context, partitions []*facts.Partition, open segment.Options) ([]facts.Upload, []facts.Finding) {
	var uploads []facts.Upload
	var findings []facts.Finding
	for _, p := range partitions {
		if len(p.Segments) == 0 || p.Incomplete {
			continue
		}
		var replay kraft.Uploads
		h := contiguousLog{p: p, open: open, next: p.Segments[0].BaseOffset, gap: func() {}}
		h.apply = func(r *record.Record) error {
			return replay.Apply(r.Value, p.HighWatermark.State != facts.Present || r.Offset < p.HighWatermark.Offset)
		}
		if h.read(ctx); ctx.Err() != nil {
			return nil, nil
		}
		if f := h.trouble; f != nil {
			f.Code = finding.UploadsUnknown
			f.Message = "what this partition says of uploads to remote storage cannot be trusted: " + f.Message
			f.Remedy = cmp.Or(f.Remedy, "Give each tiered partition's highest uploaded offset with --uploaded.")
			findings = append(findings, f.In(p))
			continue
		}
		uploads = append(uploads, replay.List()...)
	}
	return uploads, findings
}
