package whatif

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Commands make a change to one topic, and undo it.
type Commands struct {
	Apply, Undo []string
	// Check shows the settings in force, if Undo is only a guess.
	Check string
	// Findings say why a part of the change has no command, or what harm it does.
	Findings []facts.Finding
}

// ChangedKeys returns the keys to which --set or a proposal gives another value, with the policy last.
func ChangedKeys(before, after *config.Settings) []string {
	changed := slices.DeleteFunc(slices.Clone(after.Keys()), func(key string) bool {
		return after.Get(key).Source != config.SourceSet || after.Get(key).Value == before.Get(key).Value
	})
	if i := slices.Index(changed, keys.CleanupPolicy); i >= 0 {
		changed = append(slices.Delete(changed, i, i+1), keys.CleanupPolicy)
	}
	return changed
}

// CommandsFor returns the commands that give a replica's topic the settings of after, and cut it.
func CommandsFor(before, after *model.Replica, cuts []kafkacmd.Cut) Commands {
	c := Commands{Apply: []string{}, Undo: []string{}}
	if changed := ChangedKeys(before.Settings, after.Settings); len(changed) > 0 {
		if err := kafkacmd.Refusal(after.Settings, changed, after.Policy.Version); err != nil {
			c.report(finding.ChangeRefused, after.Topic, "no command is given for these settings: "+err.Error())
		} else {
			c.alter(before, after, changed)
		}
	}
	switch {
	case len(cuts) == 0:
	case after.Tools.HasDeleteRecords():
		c.Apply = append(c.Apply, after.Tools.DeleteRecords(cuts...))
	default:
		c.Findings = append(c.Findings, NoDeleteRecords(after.Topic))
	}
	return c
}

// NoDeleteRecords is the finding that stands in for kafka-delete-records on a release without it.
func NoDeleteRecords(topic string) facts.Finding {
	f := finding.New(finding.ChangeRefused, "", "before Kafka 0.11, a running broker cannot delete records up to an offset")
	f.Topic = topic
	return finding.Advise(f, "Lower retention.bytes instead, or stop each broker in turn and use kseg prune --before there.")
}

func (c *Commands) alter(before, after *model.Replica, changed []string) {
	var apply, undo []kafkacmd.Change
	for _, key := range changed {
		restore, sure := kafkacmd.Restore(key, before.Settings)
		if !sure {
			c.Check = after.Tools.DescribeConfig(after.Topic)
		}
		apply, undo = append(apply, kafkacmd.Set(key, after.Settings.Get(key).Value)), append(undo, restore)
	}
	c.Apply, c.Undo = []string{after.Tools.Alter(after.Topic, apply...)}, []string{after.Tools.Alter(after.Topic, undo...)}
	segment, batch := after.Settings.Int(keys.SegmentBytes), after.Settings.Int("max.message.bytes")
	if segment < batch && (slices.Contains(changed, keys.SegmentBytes) || slices.Contains(changed, "max.message.bytes")) {
		c.report(finding.ChangeRejectsBatches, after.Topic, fmt.Sprintf(
			"segment.bytes (%d) would be below max.message.bytes (%d), so a producer that sends a batch between the two fails",
			segment, batch))
	}
}

func (c *Commands) report(code facts.Code, topic, message string) {
	f := finding.New(code, "", message)
	f.Topic = topic
	c.Findings = append(c.Findings, f)
}
