package inspect

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/kseg/kseg/internal/analysis/dump"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// Bound is a place in a partition. The zero Bound is none.
type Bound struct{ bound *dump.Bound }

// AtOffset returns the place of an offset.
func AtOffset(offset int64) Bound { return Bound{&dump.Bound{N: offset}} }

// AtTime returns the place of the first record whose timestamp is t or later, as Kafka's
// ListOffsets finds it. Older records may follow that one.
func AtTime(t time.Time) Bound { return Bound{&dump.Bound{N: t.UnixMilli(), IsTime: true}} }

// Selection chooses records. One must pass every field that is set; the zero value takes all.
type Selection struct {
	// From is the first record of each partition, and To the first that is left out.
	From, To Bound
	// Keys are whole keys, of which one must match. In __consumer_offsets and __transaction_state
	// a group or transactional id matches too, and in a key that a schema decodes, any one field.
	Keys [][]byte
	// Value must occur in the value. It and the two patterns are also tried on the decoded JSON.
	Value                []byte
	KeyRegex, ValueRegex *regexp.Regexp
	// Headers must all be there.
	Headers []HeaderFilter
	// ProducerIDs are ids of which one must have written the record.
	ProducerIDs []int64
	// Decoder is none, offsets, transactions, share-state, metadata or remote-log. If it is empty
	// or auto, it is chosen from the topic.
	Decoder string
}

// HeaderFilter asks for a record header. A nil Value accepts any.
type HeaderFilter struct{ Key, Value []byte }

func (s *Selection) query(sources *Sources) (dump.Query, error) {
	q := dump.Query{From: s.From.bound, To: s.To.bound, Decoder: dump.Decoder(s.Decoder), Filter: dump.Filter{
		Keys: s.Keys, Value: s.Value, KeyRegex: s.KeyRegex, ValueRegex: s.ValueRegex, ProducerIDs: s.ProducerIDs,
	}}
	q.Schemas, q.Undecoded = sources.schemas, new(dump.Undecoded)
	for _, h := range s.Headers {
		q.Filter.Headers = append(q.Filter.Headers, dump.Header(h))
	}
	if q.Decoder != "" && !slices.Contains(dump.Decoders(), q.Decoder) {
		return q, errkind.Newf(errkind.ErrOption, "Selection.Decoder: there is no decoder %q", s.Decoder)
	}
	return q, nil
}

// DumpFormat is the form in which [Dump] writes.
type DumpFormat uint8

// The formats.
const (
	DumpText   DumpFormat = iota // a line for each record, with control bytes escaped
	DumpJSON                     // JSON Lines, without loss
	DumpRaw                      // the values of the data records, each followed by the delimiter
	DumpBase64                   // JSON Lines in which every record has the same fields, and all bytes are in base64
)

// DumpOptions say what [Dump] writes. The zero value is every record on disk, as text.
type DumpOptions struct {
	Selection
	View logdir.View
	// AtLogEnd takes the log end as the high watermark.
	AtLogEnd bool
	// SkipOpenTransactions makes the view [logdir.Committed] leave out the transactions that are
	// still open and read on, where it would end at the first of them.
	SkipOpenTransactions bool
	// BestReplica reads each partition once: from the most complete of its copies, unless damage makes
	// another one yield more. The sources must be of [facts.DetailSurvey].
	BestReplica bool
	// Tail, unless zero, keeps only the last matches of each partition. Limit, unless zero, ends
	// the output after so many in all.
	Tail, Limit int
	// Batches writes the batches that hold a match instead of records, as text or JSON.
	Batches bool
	Format  DumpFormat
	// Delimiter follows each raw value, and EscapeRaw makes those values harmless to a terminal.
	Delimiter []byte
	EscapeRaw bool
	// ShowSecrets includes the passwords and credentials of the metadata log.
	ShowSecrets bool
	// SkipDamaged resumes at the next sound batch. Otherwise damage ends its partition's output.
	SkipDamaged bool
	// OnFinding, if set, is told of damage, and of whatever else is left out, as it is met.
	OnFinding func(facts.Finding)
}

// Dump writes records to w, one partition after another and each in the order of its offsets. It
// returns how many it wrote. Damage goes to OnFinding, and is then no error. With neither OnFinding
// nor SkipDamaged, Dump writes the other partitions and returns the first damage as a
// [logdir.ErrIncomplete].
func Dump(ctx context.Context, w io.Writer, sources *Sources, options DumpOptions) (int, error) {
	report, omissions := options.OnFinding, new(partition.Omissions)
	if report == nil {
		report = omissions.Note
	}
	writing, partitions, err := options.prepare(ctx, sources, report)
	if err != nil {
		return 0, err
	}
	summary, err := dump.Write(ctx, w, slices.Concat(sources.files, partitions), writing)
	if f, ok := writing.Undecoded.Finding(); ok {
		report(f)
	}
	if summary.Hidden > 0 {
		report(facts.Finding{
			Code: finding.SecretsHidden, Severity: facts.Info,
			Message: "passwords or credentials may be in " + text.Count(summary.Hidden, "hidden value"),
			Remedy:  "Add --show-secrets to print them.",
		})
	}
	if options.OnFinding == nil && !options.SkipDamaged {
		err = cmp.Or(err, summary.Stopped, omissions.Err())
	}
	return summary.Written, err
}

// prepare returns how to read and which partitions. It reports what that leaves out or repeats.
func (o *DumpOptions) prepare(ctx context.Context, sources *Sources, report func(facts.Finding)) (dump.Options, []dump.Source, error) {
	query, err := o.query(sources)
	if err != nil {
		return dump.Options{}, nil, err
	}
	query.Read = partition.ReadOptions{
		View: partition.View(o.View), AtLogEnd: o.AtLogEnd, SkipDamaged: o.SkipDamaged, SkipOpen: o.SkipOpenTransactions,
		OnFinding: report, Segment: sources.read.SegmentOptions(),
	}
	partitions := sources.partitions()
	notes := repeatedPartitions(partitions)
	if o.BestReplica {
		if partitions, notes, err = sources.bestReplicas(ctx, query.Read); err != nil {
			return dump.Options{}, nil, err
		}
	}
	for _, f := range append(partition.Hiding(sources.Snapshot, o.View != logdir.Disk), notes...) {
		report(f)
	}
	return dump.Options{
		Query: query, Tail: o.Tail, Limit: o.Limit, Batches: o.Batches, Format: dump.Format(o.Format),
		Delimiter: o.Delimiter, Escape: o.EscapeRaw, ShowSecrets: o.ShowSecrets,
	}, partitions, nil
}

// repeatedPartitions warns that an export has each replica's records.
func repeatedPartitions(sources []dump.Source) []facts.Finding {
	var names []string
	copies := map[string]int{}
	for _, s := range sources {
		if copies[s.Partition.Name()]++; copies[s.Partition.Name()] == 2 {
			names = append(names, s.Partition.Name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []facts.Finding{{
		Code: finding.RepeatedPartition, Severity: facts.Warning,
		Message: "several directories hold " + text.List(names, 3) + ", so records come once from each",
		Remedy:  "--best-replica takes each partition once, from its most complete copy.",
	}}
}
