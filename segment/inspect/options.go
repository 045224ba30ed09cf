package inspect

import (
	"time"

	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Options say how a snapshot is judged. The zero value takes what the disk shows, and reports
// what it has to assume.
type Options struct {
	// Now is the time to judge at. The zero time stands for when the snapshot was taken.
	Now time.Time
	// Set has topic settings that outrank all others, each as [TOPIC:]KEY=VALUE. Values may have
	// units, such as 3d and 50GiB.
	Set []string
	// KafkaVersion selects the rules. If it is zero, it is inferred from the disk.
	KafkaVersion retention.Version
	// HighWatermark is "checkpoint" to go by the checkpoint file even if there is none, or "end"
	// to take all records as replicated. If it is empty, the log's end stands in for a missing file.
	HighWatermark string
	// TrustModTime says that the files have the broker's mtimes, even if they look reset.
	TrustModTime bool
	// Uploaded has the highest uploaded offsets of tiered partitions, each as TOPIC-N=OFFSET, for
	// those of which the disk does not tell.
	Uploaded []string
	// Capacity is the size of each broker's disk in bytes. If it is zero, the file system's is
	// taken, unless the files look like a copy.
	Capacity int64
	// Brief leaves out the row for each segment, of which a fleet has millions.
	Brief bool
	// CommandConfig is a file of client settings, which the printed commands give to Kafka's tools
	// as --command-config. It is not read.
	CommandConfig string
	// NoToolSuffix leaves .sh off the names of Kafka's tools in those commands.
	NoToolSuffix bool
}

// model returns the model for these options, if the snapshot has the detail that is needed.
func (o Options) model(snap *facts.Snapshot, needs facts.Detail) (*model.Model, error) {
	if snap.Detail < needs {
		return nil, errkind.Newf(errkind.ErrDetail,
			"this report needs a snapshot whose LoadOptions.Detail was facts.DetailSurvey or more")
	}
	return model.New(snap, model.Options(o))
}

// LastWrite returns the newest sign on the disk of a broker at work, which is never a producer's
// timestamp. It is the time to judge an old copy at. It is zero if there is no such sign.
func LastWrite(snap *facts.Snapshot) time.Time {
	if ms := model.LastWrite(snap); ms > 0 {
		return time.UnixMilli(ms)
	}
	return time.Time{}
}
