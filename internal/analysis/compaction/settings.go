// Package compaction explains Kafka's log cleaner from the disk alone.
//
// [Assess] says which part of a partition the cleaner may clean and whether it would pick it. It
// is pure, and so also serves saved facts. [ReadEvidence] adds the little that only the log shows,
// such as the markers written since the last producer snapshot. [Survey] does both for a broker and
// raises the findings. A [Simulator] reads every record and says what a pass would keep.
//
// The cleaner divides a log at two offsets:
//
//	| clean            | dirty                  | uncleanable              |
//	start       first dirty offset      first uncleanable offset          end
//
// A pass maps the keys of the dirty part to their latest offsets, as far as its buffer reaches, and
// then rewrites the log from its start without the records that the map supersedes.
package compaction

import (
	"math"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/segment/retention"
)

// Settings are the settings that decide a partition's compaction. Times are in milliseconds.
type Settings struct {
	// Policy gives cleanup.policy, log.cleaner.enable, the release and the high watermark.
	Policy        retention.Policy
	MinDirtyRatio float64
	// MaxLagMs is math.MaxInt64 if there is no bound.
	MinLagMs, MaxLagMs, DeleteRetentionMs int64
	SegmentBytes, IndexBytes              int64

	// Threads cleaner threads share a dedupe buffer of DedupeBytes, and fill it to LoadFactor.
	Threads, DedupeBytes int64
	LoadFactor           float64
	// BackoffMs is how long an idle cleaner sleeps, and MaxRate its limit in bytes per second.
	BackoffMs int64
	MaxRate   float64

	ProducerExpiryMs, MaxTransactionMs int64

	// Problem says which setting has no usable value, or is empty.
	Problem string
	// EnableAssumed is set if the broker's log.cleaner.enable was not seen.
	EnableAssumed bool
}

// topicKeys are the settings of a topic by which the cleaner picks its partitions.
var topicKeys = []string{"cleanup.policy", "min.cleanable.dirty.ratio", "min.compaction.lag.ms", "max.compaction.lag.ms"}

// SettingsOf returns the settings of a topic. The policy is the topic's, with the caller's choice
// of high watermark.
func SettingsOf(topic *config.Settings, policy retention.Policy) Settings {
	s := Settings{
		Policy:            policy,
		MinDirtyRatio:     topic.Float("min.cleanable.dirty.ratio"),
		MinLagMs:          topic.Int("min.compaction.lag.ms"),
		MaxLagMs:          topic.Int("max.compaction.lag.ms"),
		DeleteRetentionMs: topic.Int("delete.retention.ms"),
		SegmentBytes:      topic.Int("segment.bytes"),
		IndexBytes:        topic.Int("segment.index.bytes"),
		Threads:           topic.Int("log.cleaner.threads"),
		DedupeBytes:       topic.Int("log.cleaner.dedupe.buffer.size"),
		LoadFactor:        topic.Float("log.cleaner.io.buffer.load.factor"),
		BackoffMs:         topic.Int("log.cleaner.backoff.ms"),
		MaxRate:           topic.Float("log.cleaner.io.max.bytes.per.second"),
		ProducerExpiryMs:  topic.Int("producer.id.expiration.ms"),
		MaxTransactionMs:  topic.Int("transaction.max.timeout.ms"),
		EnableAssumed:     topic.Get("log.cleaner.enable").Assumed,
	}
	if !policy.Version.AtLeast(3, 4) {
		s.ProducerExpiryMs = topic.Int("transactional.id.expiration.ms")
	}
	if !policy.Version.AtLeast(2, 3) {
		s.MaxLagMs = math.MaxInt64
	}
	if !policy.Version.AtLeast(0, 10, 1) {
		s.MinLagMs = 0
	}
	deciding := append([]string{"log.cleaner.enable"}, topicKeys...)
	if topic.Get("log.cleaner.threads").Value == "0" { // older releases take it, and start no thread
		s.Threads = 0
	} else {
		deciding = append(deciding, "log.cleaner.threads")
	}
	for _, key := range deciding {
		if problem := topic.Get(key).Problem; problem != "" && s.Problem == "" {
			s.Problem = key + ": " + problem
		}
	}
	return s
}

// bytesPerMapSlot is an MD5 digest and an offset.
const bytesPerMapSlot = 24

// MapKeys returns how many distinct keys one pass can map.
func (s Settings) MapKeys() int64 {
	slots := min(s.DedupeBytes/max(s.Threads, 1), math.MaxInt32) / bytesPerMapSlot
	return max(0, int64(float64(slots)*min(s.LoadFactor, 1)))
}

func (s Settings) cleanerOff() bool { return s.Policy.CleanerOff || s.Threads == 0 }

// plus adds two times without overflow, where b is not negative.
func plus(a, b int64) int64 {
	if a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
