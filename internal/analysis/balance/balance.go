// Package balance plans a reassignment that evens a cluster's disks by bytes, and moves little.
// It keeps each partition's number of replicas and of racks, and the spread of preferred leaders.
package balance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// DefaultThrottle is in bytes a second.
const DefaultThrottle = 50 << 20

// Options say what is asked beside even disks.
type Options struct {
	// LogDirs stand in for the brokers whose directories were not read, and name those of the others.
	LogDirs     []LogDirs
	Add, Remove []int32
	// Racks outrank what the metadata and the settings say.
	Racks map[int32]string
	// Throttle is the bytes a second that each broker may send and receive. Zero is [DefaultThrottle].
	Throttle int64
	// File, if set, is where the commands find the plan, once [Report.Save] has written it.
	File string
}

// Report is a plan. Its sizes are those that retention will leave.
type Report struct {
	Reassignment kafkacmd.Reassignment `json:"reassignment"`
	// Undo puts the same partitions back.
	Undo  kafkacmd.Reassignment `json:"undo"`
	Disks []Disk                `json:"disks"`
	// MovedBytes and MovedReplicas count the copies that Kafka makes, within brokers too.
	MovedBytes    int64 `json:"movedBytes"`
	MovedReplicas int   `json:"movedReplicas"`
	// Throttle is in bytes a second, and DurationMs what the busiest broker needs at that rate.
	Throttle   int64 `json:"throttle"`
	DurationMs int64 `json:"durationMs"`
	// File and UndoFile hold the two documents, if they were asked for and anything moves.
	File     string `json:"file,omitempty"`
	UndoFile string `json:"undoFile,omitempty"`
	// Commands is nil if nothing moves, or if the plan is too long for a command and has no file.
	Commands *Commands `json:"commands,omitempty"`
	// Assumptions are those behind what retention will leave.
	Assumptions []Assumption    `json:"assumptions"`
	Findings    []facts.Finding `json:"findings"`
}

// Assumption has the fields of inspect.Assumption.
type Assumption struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	Partitions int    `json:"partitions"`
}

// Disk is one log directory.
type Disk struct {
	BrokerID int32  `json:"brokerId"`
	Rack     string `json:"rack,omitempty"`
	// Path is as the broker names it or, if that is not known, as it was read. It is empty on an
	// added broker that was not read.
	Path        string `json:"path"`
	BytesBefore int64  `json:"bytesBefore"`
	BytesAfter  int64  `json:"bytesAfter"`
}

// Commands carry a plan out. Verify also removes the throttle, once all has been copied.
type Commands struct {
	Execute string `json:"execute"`
	Verify  string `json:"verify"`
	// Cancel is empty on a release that cannot.
	Cancel     string `json:"cancel,omitempty"`
	Undo       string `json:"undo"`
	VerifyUndo string `json:"verifyUndo"`
}

// MostInline is how many partitions a command holds in its own text.
const MostInline = 20

// Plan evens the disks of the model's cluster.
func Plan(m *model.Model, options Options) (*Report, error) {
	c, err := gather(m, options)
	if err == nil {
		err = c.checkRequest()
	}
	if err != nil {
		return nil, err
	}
	c.place()
	c.spreadLeaders()

	r := &Report{Throttle: cmp.Or(options.Throttle, DefaultThrottle)}
	r.describe(c)
	basis := model.BasisOf[Assumption](m, m.Replicas(), append(audit.Snapshot(m), c.findings()...))
	r.Assumptions, r.Findings = basis.Assumptions, basis.Findings
	if n := len(r.Reassignment.Partitions); n > 0 && (n <= MostInline || options.File != "") {
		tools := m.Tools(&m.Snapshot.Brokers[0])
		r.File, r.UndoFile = options.File, undoFile(options.File)
		plan, undo := r.Reassignment.In(r.File), r.Undo.In(r.UndoFile)
		r.Commands = &Commands{
			Execute: tools.ExecuteReassignment(plan, r.Throttle), Verify: tools.VerifyReassignment(plan),
			Cancel: tools.CancelReassignment(plan),
			Undo:   tools.ExecuteReassignment(undo, r.Throttle), VerifyUndo: tools.VerifyReassignment(undo),
		}
	}
	return r, nil
}

// checkRequest refuses to guess at a broker that the operator named.
func (c *cluster) checkRequest() error {
	holds, racks := map[*broker]bool{}, false
	for _, p := range c.partitions {
		for _, r := range p.replicas {
			holds[r.to.broker], racks = true, racks || r.to.broker.rack != ""
		}
	}
	for _, b := range c.sortedBrokers() {
		switch {
		case b.removed && !holds[b] && len(b.disks) == 0:
			return fmt.Errorf("nothing that was given shows a replica on broker %d; add its log directories, "+
				"or the output of kafka-topics --describe with --config", b.id)
		case racks && b.rack == "" && (holds[b] || len(b.disks) > 0):
			return fmt.Errorf("other brokers have a rack, and that of broker %d is not known; give --rack %[1]d=NAME", b.id)
		}
	}
	return nil
}

func (r *Report) describe(c *cluster) {
	for _, b := range c.sortedBrokers() {
		for _, d := range b.disks {
			r.Disks = append(r.Disks, Disk{b.id, b.rack, cmp.Or(d.name, d.path), d.before, d.bytes})
		}
	}
	r.Reassignment, r.Undo = kafkacmd.NewReassignment(), kafkacmd.NewReassignment()
	// A broker has one throttle for what it sends, one for what it receives, and one for its own copies.
	sent, received, copied := map[*broker]int64{}, map[*broker]int64{}, map[*broker]int64{}
	var busiest int64
	for _, p := range c.sortedPartitions() {
		if !p.changed() {
			continue
		}
		r.Reassignment.Partitions = append(r.Reassignment.Partitions, placement(p.replicas, func(r *replica) *disk { return r.to }))
		r.Undo.Partitions = append(r.Undo.Partitions, placement(p.assigned, func(r *replica) *disk { return r.from }))
		leader := p.assigned[max(slices.IndexFunc(p.assigned, func(r *replica) bool { return !r.from.broker.down }), 0)].from.broker
		for _, moved := range p.replicas {
			if !moved.moved() {
				continue
			}
			r.MovedBytes, r.MovedReplicas = r.MovedBytes+moved.bytes, r.MovedReplicas+1
			to := moved.to.broker
			if to == moved.from.broker {
				copied[to] += moved.bytes
			} else {
				sent[leader] += moved.bytes
				received[to] += moved.bytes
			}
			busiest = max(busiest, sent[leader], received[to], copied[to])
		}
	}
	r.DurationMs = int64(1000 * float64(busiest) / float64(r.Throttle))
}

func placement(replicas []*replica, diskOf func(*replica) *disk) kafkacmd.Placement {
	p := kafkacmd.Placement{Topic: replicas[0].partition.topic, Partition: replicas[0].partition.number}
	for _, r := range replicas {
		d, dir := diskOf(r), kafkacmd.AnyLogDir
		if r.moved() && d.name != "" {
			dir = d.name
		}
		p.Replicas, p.LogDirs = append(p.Replicas, d.broker.id), append(p.LogDirs, dir)
	}
	return p
}
