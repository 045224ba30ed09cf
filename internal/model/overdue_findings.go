package model

import (
	"fmt"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// overdueFindings returns a finding for each topic that has kept more than its settings allow.
func (m *Model) overdueFindings() (findings []facts.Finding) {
	for _, o := range m.Overdue() {
		limit := o.Settings.Get(o.Key)
		f := facts.Finding{Code: finding.RetentionOverdue, Severity: facts.Warning, Topic: o.Topic, Bytes: o.Bytes}
		kept := "this topic has kept at least " + text.Duration(wholeDays(o.Kept))
		if o.Key == keys.RetentionBytes {
			kept = "this topic has kept " + text.Bytes(o.Bytes) + " more than its size limit allows"
		}
		value := fmt.Sprintf("%s (%s)", text.Setting(o.Key, limit.Value), limit.Origin)
		if limit.Assumed {
			f.Severity, f.Message = facts.Info, fmt.Sprintf("%s, so its %s is probably not the assumed %s", kept, o.Key, value)
			f.Remedy = "Give the broker's own settings with --config."
			findings = append(findings, f)
			continue
		}
		f.Message = fmt.Sprintf("%s, although the broker went on working. With %s at %s it would have deleted that, "+
			"so either it runs on other settings or its retention task fails", kept, o.Key, value)
		if m.TopicSettings(o.Broker, o.Topic).Stated() {
			f.Severity = facts.Info
		}
		findings = append(findings,
			finding.Advise(f, "Ask the broker what is in force, and look for kafka-log-retention errors in its log. "+
				"A container takes new variables only when it is created anew.", m.Tools(o.Broker).DescribeConfig(o.Topic)))
	}
	return findings
}

// wholeDays rounds a long time down, so that "at least" stays true.
func wholeDays(ms int64) int64 {
	if ms < 2*text.Day {
		return ms
	}
	return ms - ms%text.Day
}
