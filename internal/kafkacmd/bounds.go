package kafkacmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/retention"
)

// LeastSegmentBytes returns the smallest segment.bytes that may be advised for a topic. A broker
// refuses a batch that is larger than a segment, whatever max.message.bytes allows.
func LeastSegmentBytes(settings *config.Settings, release retention.Version) int64 {
	return max(settings.Int("max.message.bytes"), segmentBytesBound(release))
}

func segmentBytesBound(release retention.Version) int64 {
	if release.AtLeast(4, 1) {
		return 1 << 20
	}
	return 14
}

// deletesEverything reports whether the release takes "no time limit" for a limit that all has passed.
func deletesEverything(release retention.Version, key, value string) bool {
	return key == keys.RetentionMs && value == "-1" && !release.AtLeast(0, 9)
}

// Refusal says why the changed keys cannot be given their values in settings, on a broker of the release.
func Refusal(settings *config.Settings, changed []string, release retention.Version) error {
	for _, key := range changed {
		if err := refusalOfKey(settings, key, release); err != nil {
			return err
		}
	}
	if settings.Int("min.compaction.lag.ms") > settings.Int("max.compaction.lag.ms") {
		return errors.New("min.compaction.lag.ms may not be above max.compaction.lag.ms")
	}
	if !settings.Bool(keys.RemoteStorage) {
		return nil
	}
	if strings.Contains(settings.Get(keys.CleanupPolicy).Value, "compact") {
		return errors.New("a topic with remote storage cannot be compacted")
	}
	for _, key := range []string{keys.RetentionMs, keys.RetentionBytes} {
		if total, local := settings.Int(key), settings.Int("local."+key); total >= 0 && (local == -1 || local > total) {
			return fmt.Errorf("local.%s (%d) may not keep more than %[1]s (%[3]d), so lower both", key, local, total)
		}
	}
	return nil
}

func refusalOfKey(settings *config.Settings, key string, release retention.Version) error {
	value, exists := settings.Get(key).Value, keys.Topic(key).In(release)
	if key == "message.format.version" { // the catalogue has it only from the release that fixed its default
		exists = release.AtLeast(0, 10) && !release.AtLeast(4, 0)
	}
	switch {
	case !exists:
		return fmt.Errorf("topics have no key %s in Kafka %s", key, release)
	case key == keys.SegmentBytes && settings.Int(key) < segmentBytesBound(release):
		return fmt.Errorf("segment.bytes must be at least %d in Kafka %s", segmentBytesBound(release), release)
	case key == keys.CleanupPolicy && strings.Contains(value, ",") && !release.AtLeast(0, 10, 1):
		return fmt.Errorf("a topic is either compacted or deleted from in Kafka %s, not both", release)
	case deletesEverything(release, key, value):
		return fmt.Errorf("retention.ms=-1 deletes every record in Kafka %s, so give a long time instead", release)
	}
	return nil
}
