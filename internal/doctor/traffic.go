package doctor

import (
	"context"
	"fmt"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// How a topic is written matters from a tenth of the logs, if that is leastTraffic or, on a disk
	// that fills, leastTrafficWhenFilling.
	leastTraffic, leastTrafficWhenFilling = 16 << 20, 2 << 20
	leastSurge                            = 3
	leastSaving                           = 0.25
)

// trafficCauses names what is wrong with the way in which the large topics are written.
func (e *diagnosis) trafficCauses(ctx context.Context) (causes []Cause) {
	least, surgeSeverity := max(e.heldBytes/10, leastTraffic), facts.Info
	if e.pressure() != facts.Info {
		least, surgeSeverity = max(e.heldBytes/10, leastTrafficWhenFilling), facts.Warning
	}
	e.Traffic = traffic.Survey(ctx, e.model, least, e.read)
	for _, g := range e.Traffic {
		if g.DiskBytes < least {
			continue
		}
		for _, f := range []facts.Finding{e.surge(g, surgeSeverity), uncompressed(g), oneRecordBatches(g)} {
			if f.Code != "" {
				f.Topic = g.Replica.Topic
				causes = append(causes, Cause{Finding: f})
			}
		}
	}
	return causes
}

func (e *diagnosis) surge(g traffic.Glimpse, severity facts.Severity) facts.Finding {
	c := g.Change
	if c == nil || c.Factor < leastSurge || c.AddedBytes < g.Bytes/10 {
		return facts.Finding{}
	}
	f := finding.New(finding.TrafficSurge, "",
		fmt.Sprintf("%s. Its rate went %s.", c.Clause("The topic", e.Now), c.Rates()))
	f.Severity, f.Bytes = severity, int64(float64(c.AddedBytes)*float64(g.DiskBytes)/float64(g.Bytes))
	return finding.Advise(f,
		"Stop the producer at fault, or give its client a producer_byte_rate quota. This lists the producers:",
		e.command("traffic", g.Replica, text.Flag("--topic", g.Replica.Topic)))
}

func uncompressed(g traffic.Glimpse) facts.Finding {
	r := g.Replica
	if g.Uncompressed < 0.5 || g.CodecSaves < leastSaving || !r.Managed() || config.IsInternal(r.Topic) {
		return facts.Finding{}
	}
	codec := traffic.CompressionType(g.Codec)
	f := finding.New(finding.Uncompressed, "", fmt.Sprintf(
		"About %.0f%% of the topic is not compressed. With %s, a sample of it takes %.0f%% less space.",
		100*g.Uncompressed, codec, 100*g.CodecSaves))
	return finding.Advise(f, fmt.Sprintf(
		"Set compression.type=%s in its producers. Or, if all its consumers can read %[1]s, let the brokers compress "+
			"new records, which costs them CPU and leaves the old ones as they are:", codec),
		r.Tools.Alter(r.Topic, kafkacmd.Set("compression.type", codec)))
}

func oneRecordBatches(g traffic.Glimpse) facts.Finding {
	if g.OneRecord < 0.5 || g.BatchingSaves < leastSaving || config.IsInternal(g.Replica.Topic) {
		return facts.Finding{}
	}
	f := finding.New(finding.OneRecordBatches, "", fmt.Sprintf(
		"About %.0f%% of the topic is in batches of one record. In full batches, a sample of it takes %.0f%% less space.",
		100*g.OneRecord, 100*g.BatchingSaves))
	return finding.Advise(f, "Set linger.ms=50 and batch.size=65536 in its producers, and do not flush or wait after each record.")
}
