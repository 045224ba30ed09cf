package compaction

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

type codes = map[facts.Code]facts.Severity

func TestFixturesAgreeWithTheirBroker(t *testing.T) {
	for _, name := range fixture.Names() {
		answers := map[string]fixture.Partition{}
		for _, p := range fixture.Load(t, name).Partitions {
			answers[p.Name()] = p
		}
		// With the broker's mtimes, and with those of the checkout.
		for _, path := range []string{fixture.Copy(t, name), fixture.Path(name)} {
			snap, err := logdir.Load(t.Context(), []string{path}, logdir.Options{Detail: facts.DetailSurvey})
			require.NoError(t, err)
			snap.TakenAt += 30 * day
			m, err := model.New(snap, model.Options{})
			require.NoError(t, err)
			for _, reading := range []Reading{ReadNothing, ReadSuspects, ReadTails} {
				entries, err := Survey(t.Context(), m, reading, segment.Options{})
				require.NoError(t, err)
				for _, e := range entries {
					assert.Empty(t, e.Findings(), "%s is healthy", e.Replica.Path)
					if want, ok := answers[e.Replica.Name()]; ok {
						assert.Equal(t, want.LastStable, e.LastStable, e.Replica.Path)
					}
				}
			}
		}
	}
}

func TestWhatStopsTheCleaner(t *testing.T) {
	for want, change := range map[Reason]func(*scene){
		NotManaged:    func(s *scene) { s.State = "stray" },
		NotCompacted:  func(s *scene) { s.set = []string{"t:cleanup.policy=delete"} },
		CleanerOff:    func(s *scene) { s.broker = "log.cleaner.threads=0" },
		Undecided:     func(s *scene) { s.broker = "log.cleaner.min.cleanable.ratio=half" },
		MinLag:        func(s *scene) { s.set = []string{"min.compaction.lag.ms=1h"} },
		HighWatermark: func(s *scene) { s.HighWatermark = new(int64(2)) },
		ActiveSegment: func(s *scene) { s.Segments = s.Segments[:1] },
		NothingDirty:  func(s *scene) { s.Segments[2], s.CleanerOffset = logtest.Segment{}, new(int64(6)) },
		CorruptBatch: func(s *scene) {
			s.Segments[0].Tail, s.Segments[0].NoTimeIndex = []byte("these bytes are no batch"), true
		},
		OpenTransaction: func(s *scene) {
			s.Segments[1].Batches[0], s.CleanerOffset = logtest.Txn(7, t0, logtest.KV("b", "open")), new(int64(3))
		},
	} {
		s := threeSegments(t0)
		change(s)
		e := s.survey(t)
		assert.Equal(t, want, e.Stop)
		assert.Equal(t, want == CorruptBatch, e.Eligible, want)
	}
}

// idle is a partition that became eligible at t0, on a broker that ran on for the given time.
func idle(ran int64) *scene {
	s := newScene(seg(put(t0-2*day, "a")), seg(put(t0, "a")))
	s.dir.ModTime = t0 + ran
	return s
}

func TestWhenTheCleanerLooksDead(t *testing.T) {
	dead, pending := codes{finding.CleanerDead: facts.Error}, codes{finding.CleanerPending: facts.Info}
	for name, c := range map[string]struct {
		ran    int64
		change func(*scene)
		want   codes
	}{
		"a day of waiting":           {day, func(*scene) {}, dead},
		"the same in saved facts":    {day, func(s *scene) { s.saved = true }, dead},
		"stopped just after a roll":  {10 * text.Second, func(*scene) {}, pending},
		"that, judged a year later":  {10 * text.Second, func(s *scene) { s.now = t0 + 365*day }, pending},
		"just out of the min lag":    {day, func(s *scene) { s.set = []string{"min.compaction.lag.ms=4310m"} }, pending},
		"throttled":                  {day, func(s *scene) { s.broker = "log.cleaner.backoff.ms=172800000" }, pending},
		"in the middle of a pass":    {day, func(s *scene) { s.Files = map[string]string{logtest.Name(0, ".log.cleaned"): ""} }, pending},
		"cleaned":                    {day, func(s *scene) { s.CleanerOffset = new(int64(1)) }, nil},
		"one segment":                {day, func(s *scene) { s.Segments = s.Segments[:1] }, nil},
		"switched off":               {day, func(s *scene) { s.broker = "log.cleaner.enable=false" }, codes{finding.CleanerOff: facts.Error}},
		"checkpoint beyond the end":  {0, func(s *scene) { s.CleanerOffset = new(int64(9)) }, codes{finding.CleanerPending: facts.Info, finding.StaleCleanerCheckpoint: facts.Info}},
		"the same before Kafka 2.4":  {0, func(s *scene) { s.CleanerOffset, s.version = new(int64(9)), "2.3" }, codes{finding.StaleCleanerCheckpoint: facts.Warning}},
		"overdue, but never by size": {day, func(s *scene) { s.set = []string{"min.cleanable.dirty.ratio=1", "max.compaction.lag.ms=1d"} }, dead},
	} {
		t.Run(name, func(t *testing.T) {
			s := idle(c.ran)
			c.change(s)
			assert.Equal(t, c.want, severities(s.survey(t).Findings()))
		})
	}
}

func TestAPartitionCopiedAloneIsNoSignOfADeadCleaner(t *testing.T) {
	s := newScene(seg(put(t0, "a")), seg(put(t0+day, "a")), seg(put(t0+2*day, "a")))
	path, err := s.Write(t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, codes{finding.CleanerPending: facts.Info}, severities(s.surveyOf(t, path).Findings()))
}

func TestStaleCheckpointAfterAMove(t *testing.T) {
	root, s := t.TempDir(), idle(0)
	s.CleanerOffset = new(int64(1))
	s.write(t, filepath.Join(root, "new"))
	old := logtest.Dir{Files: map[string]string{logtest.CleanerFile: "0\n2\nt 0 0\ngone 3 77\n"}}
	require.NoError(t, old.Write(filepath.Join(root, "old")))
	e := s.surveyOf(t, root)
	assert.Equal(t, []StaleCheckpoint{{filepath.Join(root, "old"), 0}}, e.Stale)
	require.Equal(t, codes{finding.StaleCleanerCheckpoint: facts.Warning}, severities(e.Findings()))
	assert.Equal(t, filepath.Join(root, "old", logtest.CleanerFile), e.Findings()[0].Path)
}

// hanging is a running broker's partition in which producer 7 began a transaction 19 days ago.
func hanging() *scene {
	s := newScene(seg(put(t0, "a"), logtest.Txn(7, t0, logtest.KV("b", "open"))), seg(put(t0+18*day, "a")), seg(put(t0+19*day, "a")))
	s.dir.ModTime, s.dir.Omit, s.reading = t0+19*day, []string{logtest.MarkerFile}, ReadSuspects
	s.edit = func(dir string) error {
		end := int64(len(s.Segments[0].Batches) + len(s.Segments[1].Batches) + len(s.Segments[2].Batches))
		return os.Remove(filepath.Join(dir, logtest.Name(end, ".snapshot")))
	}
	return s
}

func TestAHangingTransaction(t *testing.T) {
	s := hanging()
	e := s.survey(t)
	assert.Equal(t, []Transaction{{
		Transaction: facts.Transaction{ProducerID: 7, CoordinatorEpoch: -1, FirstOffset: 1, LastTimestamp: t0},
		Confirmed:   true, Hanging: true, AgeMs: 365 * day, PinnedBytes: e.Replica.Segments[0].Bytes + e.Replica.Segments[1].Bytes,
	}}, e.Transactions)
	require.Equal(t, codes{finding.OpenTransaction: facts.Error}, severities(e.Findings()))
	assert.Contains(t, e.Findings()[0].Remedy, "abort --topic t --partition 0 --start-offset 1\n")

	s.set = []string{"t:cleanup.policy=delete"}
	assert.Equal(t, codes{finding.OpenTransaction: facts.Warning}, severities(s.survey(t).Findings()))
}

func TestNoAbortCommandWithoutTheEndOfTheLog(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"saved facts": func(s *scene) { s.saved = true },
		"damage":      func(s *scene) { s.Segments[2].Tail = []byte("these bytes may have been a marker") },
	} {
		s := hanging()
		change(s)
		findings := s.survey(t).Findings()
		require.Equal(t, codes{finding.OpenTransaction: facts.Warning}, severities(findings), name)
		assert.Contains(t, findings[0].Message, "a later marker may have closed it")
		assert.NotContains(t, findings[0].Remedy, "abort")
	}
}

func TestTransactionsThatDoNotHang(t *testing.T) {
	const last = t0 + 19*day
	for name, change := range map[string]func(*scene){
		"closed after the snapshot": func(s *scene) { s.Segments[2].Batches = append(s.Segments[2].Batches, logtest.Commit(7, last)) },
		"open across a roll, in saved facts": func(s *scene) {
			s.Segments[0], s.saved = seg(put(t0, "a")), true
			s.Segments[1] = seg(logtest.Txn(7, t0+18*day, logtest.KV("b", "open")))
		},
		"seconds old": func(s *scene) {
			s.Segments[0], s.reading = seg(put(t0, "a")), ReadTails
			s.Segments[2] = seg(logtest.Txn(7, last, logtest.KV("b", "open")))
		},
		"seconds old, with the timestamps of old events": func(s *scene) {
			s.Segments[0], s.reading = seg(put(t0, "a")), ReadTails
			s.Segments[2] = logtest.Segment{Batches: []logtest.Batch{logtest.Txn(7, t0, logtest.KV("b", "open"))}, ModTime: last}
		},
	} {
		s := hanging()
		s.set = []string{"min.cleanable.dirty.ratio=1"}
		change(s)
		assert.Empty(t, s.survey(t).Findings(), name)
	}
}

// stateOf returns a partition of __transaction_state with one record, in version 0, for producer 7.
func stateOf(status coordinator.Status, updated int64) logtest.Partition {
	be := binary.BigEndian
	value := be.AppendUint32(be.AppendUint16(be.AppendUint64([]byte{0, 0}, 7), 0), 60_000)
	value = append(value, byte(status), 0, 0, 0, 1, 0, 1, 't', 0, 0, 0, 1, 0, 0, 0, 0)
	value = be.AppendUint64(be.AppendUint64(value, uint64(updated)), uint64(updated))
	state := logtest.Batch{Timestamp: updated, Records: []logtest.Record{{Key: []byte{0, 0, 0, 1, 'x'}, Value: value}}}
	return logtest.Partition{Topic: coordinator.Transactions.Name, Segments: []logtest.Segment{seg(state)}}
}

func TestTheCoordinatorOutranksTimestamps(t *testing.T) {
	old := hanging()
	old.dir.Partitions = []logtest.Partition{stateOf(coordinator.Ongoing, t0+19*day)}
	open := old.survey(t).Transactions[0]
	assert.Equal(t, CoordinatorOngoing, open.Coordinator)
	assert.False(t, open.Hanging)

	young := newScene(seg(logtest.Txn(7, t0, logtest.KV("b", "late"))))
	young.dir.Partitions, young.dir.ModTime = []logtest.Partition{stateOf(coordinator.CompleteCommit, t0)}, t0
	open = young.survey(t).Transactions[0]
	assert.Equal(t, CoordinatorFinished, open.Coordinator)
	assert.True(t, open.Hanging)

	young.dir.Omit = []string{logtest.MarkerFile} // a copy may have been taken between the two
	assert.False(t, young.survey(t).Transactions[0].Hanging)
}

func TestProducerIDs(t *testing.T) {
	for producers, want := range map[int]codes{999: nil, 1000: {finding.ProducerIDBloat: facts.Info}, 10_000: {finding.ProducerIDBloat: facts.Warning}} {
		batches := make([]logtest.Batch, producers)
		for i := range batches {
			batches[i] = put(t0, "a")
			batches[i].Producer = &logtest.Producer{ID: int64(i)}
		}
		assert.Equal(t, want, severities(newScene(seg(batches...)).survey(t).Findings()))
	}
}
