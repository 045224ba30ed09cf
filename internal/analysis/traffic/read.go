package traffic

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// These bound the memory: the entries of a tally for one piece and for a topic, and the pieces under way.
const pieceEntries, topicEntries, mostJobs = 8 << 10, 64 << 10, 12

// reader reads the pieces of all topics side by side, and sums them up in order.
type reader struct {
	Options
	allBytes int64
	mutex    sync.Mutex
	findings []facts.Finding
}

// sums is what one piece holds, or a whole topic.
type sums struct {
	*totals
	byPartition map[int]int64
	sketches    *sketches // nil unless Deep
	estimate    estimate
}

func (r *Report) read(ctx context.Context, m *model.Model, topics []*topic, options Options) error {
	rd := &reader{Options: options}
	for _, t := range topics {
		rd.allBytes += t.bytes
	}
	jobs := partition.Jobs(options.Segment)
	jobs = min(jobs, mostJobs)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(jobs + 1)
	queue := make(chan *piece, jobs+1)
	group.Go(func() (err error) {
		r.Topics, err = rd.sumUp(running, queue)
		return err
	})
	err := rd.eachPiece(running, topics, func(p *piece) {
		select {
		case queue <- p:
			group.Go(func() error { return rd.readPiece(running, p) })
		case <-running.Done():
		}
	})
	close(queue)
	if failure := group.Wait(); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	r.Findings = append(r.Findings, rd.findings...)
	return nameProducers(ctx, m, r.Topics, options.Segment)
}

func (rd *reader) report(f facts.Finding) {
	rd.mutex.Lock()
	defer rd.mutex.Unlock()
	rd.findings = append(rd.findings, f)
}

func (rd *reader) newSums(t *topic, limit int, random *rand.Rand) *sums {
	s := &sums{totals: newTotals(limit, rd.AllProducers), byPartition: map[int]int64{}}
	if rd.Deep {
		s.sketches = newSketches(limit, keyStep(t.bytes, rd.allBytes), random)
	}
	return s
}

func (rd *reader) sumUp(ctx context.Context, queue <-chan *piece) ([]Topic, error) {
	topics := []Topic{}
	var total *sums
	for p := range queue {
		var s *sums
		select {
		case s = <-p.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if p.number == 0 && p.last {
			total = s
		} else {
			if p.number == 0 {
				total = rd.newSums(p.topic, topicEntries, p.random())
			}
			if err := total.merge(s); err != nil {
				return nil, err
			}
		}
		if p.last {
			topics = append(topics, rd.describe(p.topic, total))
		}
	}
	return topics, nil
}

func (s *sums) merge(other *sums) (err error) {
	for i, bytes := range other.byPartition {
		s.byPartition[i] += bytes
	}
	s.estimate.merge(other.estimate)
	if s.sketches != nil {
		err = s.sketches.merge(other.sketches)
	}
	return errors.Join(err, s.totals.merge(other.totals))
}

func (rd *reader) describe(t *topic, s *sums) Topic {
	byPartition := make([]int64, len(t.replicas))
	for i, bytes := range s.byPartition {
		byPartition[i] = bytes
	}
	described := t.describe(byPartition, s.series)
	described.Batches = s.batches(rd.AllProducers)
	if described.Change != nil {
		described.Change.attribute(s.writes)
	}
	if rd.Deep {
		described.Contents = s.sketches.contents()
	}
	if rd.Recompress != nil {
		described.Recompressed = s.estimate.of(s.Bytes)
		if described.RecompressedBytes < s.Bytes {
			described.Command = SetCompression(t.replicas[0], *rd.Recompress)
		}
	}
	return described
}

// pieceReader takes the batches of one piece.
type pieceReader struct {
	*reader
	*sums
	meter   *meter
	sampler *sampler // nil unless Recompress
	// undecoded is the last file with records that do not decode. One finding stands for a file.
	undecoded string
}

func (rd *reader) readPiece(ctx context.Context, p *piece) error {
	random := p.random()
	pr := &pieceReader{reader: rd, sums: rd.newSums(p.topic, pieceEntries, random)}
	pr.meter = &meter{totals: pr.totals, latest: p.topic.latest}
	if rd.Recompress != nil {
		pr.sampler = newSampler(*rd.Recompress, p.topicBytes, random)
		pr.sampler.eager = rd.selectsTime()
	}
	for _, s := range p.spans {
		err := s.log.Batches(ctx, s.from, s.to, func(c *partition.Cursor) error {
			pr.byPartition[s.replica] += pr.take(c, p.topic.replicas[s.replica].Partition, s.to)
			return nil
		})
		if err != nil {
			return err
		}
		if pr.sampler != nil {
			pr.sampler.endRun()
		}
	}
	if pr.meter.finish(); pr.sampler != nil {
		pr.estimate = pr.sampler.estimate
	}
	p.done <- pr.sums
	return nil
}

// take counts the cursor's batches that end below an offset, and returns their bytes.
func (pr *pieceReader) take(c *partition.Cursor, p *facts.Partition, below int64) (bytes int64) {
	from, to := pr.window()
	selects, opens := pr.selectsTime(), pr.sketches != nil || pr.sampler != nil
	for more := true; more; more = c.NextBatch() {
		b := c.Batch()
		ms, records := b.MaxTimestamp(), int64(max(b.Count(), 0))
		if selects && (ms < from || ms >= to || ms < 0) || b.LastOffset() >= below {
			continue
		}
		if b.Wrapper() {
			inner := c.Records()
			for records = 0; inner.Next(); {
				records++
			}
			pr.check(c, p, inner)
		}
		pr.meter.count(b, ms, records)
		if bytes += int64(len(b.Bytes())); opens {
			pr.open(c, p)
		}
	}
	return bytes
}

func (pr *pieceReader) open(c *partition.Cursor, p *facts.Partition) {
	if pr.sketches != nil && !c.Batch().Control() {
		records := c.Records()
		pr.sketches.read(records)
		pr.check(c, p, records)
	}
	if pr.sampler != nil {
		pr.sampler.offer(c)
	}
}

func (pr *pieceReader) check(c *partition.Cursor, p *facts.Partition, records *record.Reader) {
	err := records.Err()
	if err == nil || pr.undecoded == c.Path() {
		return
	}
	code := finding.BadRecords
	if errors.Is(err, record.ErrInflateLimit) {
		code = finding.NotDecoded
	}
	f := finding.New(code, c.Path(), err.Error()+"; the records of such batches are left out of the figures")
	f.Position, pr.undecoded = new(c.Position()), c.Path()
	pr.report(f.In(p))
}
