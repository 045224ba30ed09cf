package inspect

import (
	"context"
	"sync"

	"golang.org/x/time/rate"

	"github.com/kseg/kseg/segment"
)

// ReadOptions say how logs are read. None of them changes a result.
type ReadOptions struct {
	// Jobs bounds the goroutines that read. Zero means one for each core.
	Jobs int
	// MaxRate bounds the bytes read in a second, to spare a live broker. Zero means no bound.
	MaxRate int64
	// InflateLimit bounds the decompressed size of one batch, in bytes. Zero means 256 MiB.
	InflateLimit int
	Access       segment.Access
	// OnProgress, if set, is called often. Calls do not overlap.
	OnProgress func(Progress)
}

// Progress is how far one call has come.
type Progress struct {
	// Partitions counts those that are listed, of TotalPartitions. Both are 0 if a call lists none.
	Partitions, TotalPartitions int
	// Bytes counts what was read of logs and indexes.
	Bytes int64
}

// meter counts and paces the reading of one call.
type meter struct {
	ReadOptions
	limiter  *rate.Limiter
	mutex    sync.Mutex
	progress Progress
}

func (o ReadOptions) meter() *meter {
	m := &meter{ReadOptions: o}
	if o.MaxRate > 0 {
		const burstsPerSecond, largestBurst = 10, 1 << 30
		m.limiter = rate.NewLimiter(rate.Limit(o.MaxRate), int(min(o.MaxRate/burstsPerSecond+1, largestBurst)))
	}
	return m
}

// SegmentOptions returns the options for opening segments. Those that are opened with one result
// share the rate limit and the count of progress.
func (o ReadOptions) SegmentOptions() segment.Options { return o.meter().segmentOptions() }

func (m *meter) segmentOptions() segment.Options {
	options := segment.Options{Access: m.Access, InflateLimit: m.InflateLimit, Jobs: m.Jobs}
	if m.limiter != nil || m.OnProgress != nil {
		options.OnRead = m.onRead
	}
	return options
}

func (m *meter) onRead(ctx context.Context, n int) error {
	m.update(func(p *Progress) { p.Bytes += int64(n) })
	for ; m.limiter != nil && n > 0; n -= m.limiter.Burst() {
		if err := m.limiter.WaitN(ctx, min(n, m.limiter.Burst())); err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) onPartition(done, total int) {
	m.update(func(p *Progress) { p.Partitions, p.TotalPartitions = done, total })
}

func (m *meter) update(change func(*Progress)) {
	if m.OnProgress != nil {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		change(&m.progress)
		m.OnProgress(m.progress)
	}
}
