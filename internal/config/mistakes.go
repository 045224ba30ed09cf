package config

import (
	"fmt"
	"strconv"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Findings returns the settings of the topic, or of the broker, that do not do what they seem to.
// A mistake in inherited settings names no topic, and is equal for all topics that inherit it.
func (s *Settings) Findings() []facts.Finding {
	if s.policy.Unresolved || s.topic == metadataTopic {
		return nil
	}
	var found []facts.Finding
	for _, check := range []func() []facts.Finding{s.ignoredLimits, s.slowRoll, s.largeSegments, s.internalPolicy, s.tinySegments} {
		found = append(found, check()...)
	}
	return found
}

// about returns a finding about the topic if one of the settings is its own, else about the broker.
func (s *Settings) about(code facts.Code, severity facts.Severity, message, remedy string, settings ...Setting) []facts.Finding {
	f := facts.Finding{Code: code, Severity: severity, Message: message, Remedy: remedy}
	for _, setting := range settings {
		if setting.Source.OfTopic() {
			f.Topic = s.topic
		}
	}
	return []facts.Finding{f}
}

func (s *Settings) ignoredLimits() []facts.Finding {
	var found []facts.Finding
	check := func(key, why, remedy string) {
		// A listed value may be inherited, and --set may be meant for the other topics.
		if got := s.Get(key); got.Source == SourceTopic && s.Int(key) >= 0 {
			found = append(found, s.about(finding.RetentionIgnored, facts.Warning,
				fmt.Sprintf("%s=%s has no effect, since %s", key, got.Value, why), remedy, got)...)
		}
	}
	if s.policy.Compact && !s.policy.Delete {
		for _, key := range []string{keys.RetentionMs, keys.RetentionBytes} {
			check(key, "cleanup.policy is only compact",
				"Remove the override. cleanup.policy=compact,delete would apply it, but also deletes the only record of an old key.")
		}
	}
	if s.policy.Tiering == nil && s.own.complete() {
		for _, key := range []string{keys.LocalRetentionMs, keys.LocalRetentionBytes} {
			check(key, "the topic has no remote storage", "Limit the topic with retention.ms and retention.bytes.")
		}
	}
	return found
}

// localLimits returns the limits on this disk, and their keys.
func (s *Settings) localLimits() (ms, bytes retention.Limit, msKey, bytesKey string) {
	p := s.policy
	ms, bytes, msKey, bytesKey = p.Ms, p.Bytes, keys.RetentionMs, keys.RetentionBytes
	if t := p.Tiering; t != nil && !t.CopyDisabled {
		if t.LocalMs != ms {
			ms, msKey = t.LocalMs, keys.LocalRetentionMs
		}
		if t.LocalBytes != bytes {
			bytes, bytesKey = t.LocalBytes, keys.LocalRetentionBytes
		}
	}
	return ms, bytes, msKey, bytesKey
}

// slowRoll is only information, since a busy topic rolls by size long before segment.ms.
func (s *Settings) slowRoll() []facts.Finding {
	limit, _, key, _ := s.localLimits()
	keep, limited := limit.Value()
	roll := s.RollMs()
	if !s.policy.Delete || !limited || roll <= keep {
		return nil
	}
	rolls, keeps := s.Get(keys.SegmentMs), s.Get(key)
	return s.about(finding.RollOutlastsRetention, facts.Info,
		fmt.Sprintf("segment.ms (%s, %s) is longer than %s (%s, %s). "+
			"If writes are steady but slow, a record can stay for the sum of the two",
			text.Duration(roll), rolls.Origin, key, text.Duration(keep), keeps.Origin),
		"If old records must go on time, set segment.ms (on a broker, log.roll.ms) well below the retention time.", rolls, keeps)
}

func (s *Settings) largeSegments() []facts.Finding {
	_, limit, _, key := s.localLimits()
	keep, limited := limit.Value()
	size := s.Int(keys.SegmentBytes)
	if !s.policy.Delete || !limited || size <= keep {
		return nil
	}
	rolls, keeps := s.Get(keys.SegmentBytes), s.Get(key)
	return s.about(finding.SegmentExceedsRetention, facts.Info,
		fmt.Sprintf("segment.bytes (%s, %s) is larger than %s (%s, %s). "+
			"Kafka deletes a segment at a time, so a partition can grow to the sum of the two",
			text.Bytes(size), rolls.Origin, key, text.Bytes(keep), keeps.Origin),
		"If the limit must hold, set segment.bytes (on a broker, log.segment.bytes) well below it.", rolls, keeps)
}

func (s *Settings) internalPolicy() []facts.Finding {
	if internalTopics[s.topic][keys.CleanupPolicy].value != "compact" || s.policy.Compact && !s.policy.Delete {
		return nil
	}
	policy := s.Get(keys.CleanupPolicy)
	message := fmt.Sprintf("cleanup.policy is %q (%s), not compact. "+
		"State that expires from this topic is gone after the next restart",
		policy.Value, policy.Origin)
	if !s.policy.Delete {
		message = fmt.Sprintf("cleanup.policy is empty (%s), not compact: the topic only grows", policy.Origin)
	}
	return []facts.Finding{{
		Code: finding.InternalTopicPolicy, Severity: facts.Warning, Topic: s.topic, Message: message,
		Remedy: "Set cleanup.policy=compact on the topic.",
	}}
}

// tinySegments is the one check of a broker's file that depends on the release, so it needs that to be known.
func (s *Settings) tinySegments() []facts.Finding {
	const least = 1 << 20
	e, ok := s.broker.static.entries["log.segment.bytes"]
	if !ok || s.version == (retention.Version{}) || !s.version.AtLeast(4, 0) {
		return nil
	}
	if size, err := strconv.ParseInt(e.Value, 10, 32); err != nil || size >= least {
		return nil
	}
	return []facts.Finding{{
		Code: finding.ConfigInvalidValue, Severity: facts.Error, Path: e.path, Remedy: "Correct the value.",
		Message: fmt.Sprintf("line %d: from Kafka 4.0, a broker refuses to start with log.segment.bytes=%s: it must be at least %d",
			e.Line, e.Value, least),
	}}
}

// RollMs returns the age at which a segment is closed. Compaction may ask for less than segment.ms.
func (s *Settings) RollMs() int64 {
	if s.policy.Compact {
		return min(s.Int(keys.SegmentMs), s.Int("max.compaction.lag.ms"))
	}
	return s.Int(keys.SegmentMs)
}
