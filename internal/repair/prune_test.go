//go:build unix

package repair_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// pruneCase changes orders, its files or the options, and says which segment is the oldest afterwards.
type pruneCase struct {
	partition func(*logtest.Partition)
	files     func(dir string) error
	set       []string
	options   func(*repair.PruneOptions)
	kept      int64
	skipped   string
}

func before(offset int64) func(*repair.PruneOptions) {
	return func(o *repair.PruneOptions) { o.Change.BeforeOffset, o.BeyondRetention = &offset, true }
}

func beforeTime(ms int64) func(*repair.PruneOptions) {
	return func(o *repair.PruneOptions) { o.Change.BeforeTime, o.BeyondRetention = time.UnixMilli(ms), true }
}

func free(bytes int64) func(*repair.PruneOptions) {
	return func(o *repair.PruneOptions) { o.Change.Free, o.BeyondRetention = bytes, true }
}

func atLogEnd(o *repair.PruneOptions) { o.HighWatermark = "end" }

func flip(base, position int64) func(string) error {
	return func(dir string) error { return logtest.Flip(file(dir, base, ".log"), position, 1) }
}

func without(name string) func(string) error {
	return func(dir string) error { return os.Remove(filepath.Join(dir, name)) }
}

func padTimeIndex(base int64) func(string) error {
	return func(dir string) error {
		return logtest.Edit(file(dir, base, ".timeindex"), func(b []byte) []byte { return append(b, make([]byte, 120)...) })
	}
}

func untimed(p *logtest.Partition) {
	for i := range p.Segments {
		p.Segments[i].ModTime = start + int64(i)*2000 + 1000
		for b := range p.Segments[i].Batches {
			p.Segments[i].Batches[b].Format = logtest.Magic0
		}
	}
}

func TestPrune(t *testing.T) {
	keepBytes := func(n int64) []string { return []string{"retention.ms=-1", fmt.Sprint("retention.bytes=", n)} }
	all, tiered := []string{"retention.ms=0"}, []string{"retention.ms=0", "remote.storage.enable=true", "local.retention.ms=-2", "local.retention.bytes=-2"}
	torn := func(p *logtest.Partition) { p.Segments[4].Tail = p.Segments[4].Files().Log[:100] }
	for name, c := range map[string]pruneCase{
		"time":                        {kept: 20},
		"size":                        {set: keepBytes(2 * segmentBytes), kept: 30},
		"size, one byte more":         {set: keepBytes(2*segmentBytes + 1), kept: 20},
		"start offset":                {set: keepBytes(-1), partition: func(p *logtest.Partition) { p.LogStart = new(int64(19)) }, kept: 10},
		"never the active segment":    {set: all, kept: 40},
		"high watermark":              {set: all, partition: func(p *logtest.Partition) { p.HighWatermark = new(int64(29)) }, kept: 20},
		"the checkpoint outranks end": {set: all, partition: func(p *logtest.Partition) { p.HighWatermark = new(int64(30)) }, options: atLogEnd, kept: 30},
		"no checkpoint":               {files: without(logtest.HighWatermarkFile), skipped: "assumption"},
		"no checkpoint, stated":       {files: without(logtest.HighWatermarkFile), options: atLogEnd, kept: 20},
		"settings unseen":             {options: func(o *repair.PruneOptions) { o.Set = o.Set[1:] }, skipped: "assumption"},

		"before":                        {options: before(39), kept: 30},
		"before spares what is expired": {options: before(10), kept: 10},
		"before the high watermark":     {options: before(-1), kept: 40},
		"before too high an offset":     {options: before(51), skipped: "offset-out-of-range"},
		"before a time":                 {options: beforeTime(start + 7000), kept: 30},
		"free what is due":              {options: free(1), kept: 20},
		"free more":                     {options: free(2*segmentBytes + 1), kept: 30},

		"compacted":          {set: []string{"cleanup.policy=compact,delete"}, skipped: "compacted"},
		"once compacted":     {partition: func(p *logtest.Partition) { p.CleanerOffset = new(int64(10)) }, skipped: "compacted"},
		"internal":           {partition: func(p *logtest.Partition) { p.Topic = "__share_group_state" }, skipped: "internal"},
		"future":             {partition: func(p *logtest.Partition) { p.State = "future" }, skipped: "future"},
		"stray":              {partition: func(p *logtest.Partition) { p.State = "stray" }, skipped: "stray"},
		"metadata log":       {partition: func(p *logtest.Partition) { p.Topic = "__cluster_metadata" }, options: before(-1)},
		"upload unknown":     {set: tiered, skipped: "unknown"},
		"uploaded":           {set: tiered, options: func(o *repair.PruneOptions) { before(-1)(o); o.Uploaded = []string{"orders-0=28"} }, kept: 20},
		"swap":               {partition: func(p *logtest.Partition) { p.Files = map[string]string{logtest.Name(30, ".log.swap"): ""} }, skipped: "swap"},
		"start past the end": {partition: func(p *logtest.Partition) { p.LogStart = new(int64(51)) }, skipped: "damage"},
		"bad checkpoint":     {files: func(dir string) error { return logtest.Flip(filepath.Join(dir, logtest.CleanerFile), 0, 1) }, skipped: "unknown"},

		"damage in what goes":   {files: flip(10, 100), skipped: "damage"},
		"damage in what stays":  {files: flip(30, 100), skipped: "damage"},
		"torn after a stop":     {partition: torn, skipped: "damage"},
		"torn after a crash":    {partition: torn, files: without(logtest.MarkerFile), kept: 20},
		"size of rubbish":       {set: keepBytes(3 * segmentBytes), partition: func(p *logtest.Partition) { p.Segments[3].Tail = make([]byte, segmentBytes) }, skipped: "damage"},
		"overlap":               {partition: func(p *logtest.Partition) { p.Segments[2].Base = 19 }, skipped: "damage"},
		"index dates it 1970":   {files: padTimeIndex(20), skipped: "contradicted"},
		"both show it expired":  {files: padTimeIndex(10), kept: 20},
		"free on a false index": {set: keepBytes(-1), files: padTimeIndex(0), options: free(1), skipped: "contradicted"},
		"an old mtime": {partition: func(p *logtest.Partition) { p.Segments[2].NoTimeIndex, p.Segments[2].ModTime = true, start },
			options: func(o *repair.PruneOptions) { o.TrustModTime = true }, skipped: "contradicted"},
		"only an mtime, trusted": {partition: untimed, options: func(o *repair.PruneOptions) { o.TrustModTime = true }, kept: 20},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, options := orders(), stated(c.set...)
			if c.partition != nil {
				c.partition(&p)
			}
			if c.options != nil {
				c.options(&options)
			}
			dir := write(t, p)
			if c.files != nil {
				require.NoError(t, c.files(dir))
			}
			original := tree(t, dir)
			shown := mustPrune(t, dir, false, options)
			require.Equal(t, original, tree(t, dir), "a dry run changes nothing")
			var skipped string
			if len(shown.Skipped) > 0 {
				skipped = shown.Skipped[0].Reason
			}
			assert.Equal(t, c.skipped, skipped, shown.Skipped)

			if _, err := prune(t, dir, true, options); shown.Obstacle == "" {
				require.NoError(t, err)
			}
			for base := int64(0); base < c.kept; base += 10 {
				for _, suffix := range []string{".log", ".index", ".timeindex", ".snapshot"} {
					delete(original, p.Name()+"/"+logtest.Name(base, suffix))
				}
			}
			assert.Equal(t, original, tree(t, dir))
		})
	}
}

// Kafka's own deletions from the fixture, as a broker that was started on it logged them.
func TestPruneRemovesWhatTheBrokerDid(t *testing.T) {
	dir, answers := fixture.Copy(t, fixture.Demo), fixture.Load(t, fixture.Demo)
	options := repair.PruneOptions{Options: inspect.Options{Now: time.UnixMilli(answers.Now)}}
	var planned []fixture.Deletion
	for _, p := range mustPrune(t, dir, false, options, filepath.Join(dir, "server.properties")).Partitions {
		for _, s := range p.Segments {
			planned = append(planned, fixture.Deletion{Partition: p.Name(), BaseOffset: s.BaseOffset, Reason: string(s.Reason)})
		}
	}
	assert.ElementsMatch(t, answers.Deleted, planned)
}

func TestConsent(t *testing.T) {
	dir := fixture.Copy(t, fixture.Demo)
	properties, described := filepath.Join(dir, "server.properties"), fixture.AnswerPath(fixture.Demo, "configs-topics-all.txt")
	all := []string{"clickstream:cleanup.policy=delete", "clickstream:retention.ms=-1", "clickstream:retention.bytes=1"}
	for name, c := range map[string]struct {
		configs, set, flags []string
	}{
		"a metadata log may be stale":       {[]string{properties}, nil, []string{"--settings-unchanged"}},
		"describe output":                   {[]string{properties, described}, nil, nil},
		"a lower limit":                     {[]string{described}, []string{"retention.bytes=1"}, []string{"--beyond-retention"}},
		"a higher limit":                    {[]string{described}, []string{"retention.bytes=1GiB"}, nil},
		"all three, below what was seen":    {nil, all, []string{"--beyond-retention"}},
		"one of three, below what was seen": {[]string{properties}, all[2:], []string{"--settings-unchanged", "--beyond-retention"}},
	} {
		options := repair.PruneOptions{Options: inspect.Options{Now: time.UnixMilli(fixture.Load(t, fixture.Demo).Now), Set: c.set}}
		shown := mustPrune(t, dir, false, options, c.configs...)
		require.NotZero(t, shown.Bytes, name)
		assert.Equal(t, c.flags, shown.Flags(), name)
	}
}

func TestRefusals(t *testing.T) {
	dir := write(t, orders())
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	original := tree(t, dir)
	for message, change := range map[string]func(*repair.PruneOptions){
		"--beyond-retention":           func(o *repair.PruneOptions) { o.Change.BeforeOffset = new(int64(30)) },
		"in the future":                func(o *repair.PruneOptions) { o.Now = time.Now().Add(time.Hour) },
		"can free at most":             free(4*segmentBytes + 1),
		"inside a Kafka log directory": func(o *repair.PruneOptions) { o.MoveTo = filepath.Join(link, "old") },
		"repeat the dry run":           func(o *repair.PruneOptions) { o.Pin = new(repair.Pin) },
	} {
		options := stated()
		change(&options)
		_, err := prune(t, dir, true, options)
		require.ErrorIs(t, err, repair.ErrRefused)
		assert.ErrorContains(t, err, message)
	}
	_, err := prune(t, file(dir, 0, ".log"), true, stated())
	assert.ErrorContains(t, err, "not one file")
	assert.Equal(t, original, tree(t, dir))
}

func TestLeftovers(t *testing.T) {
	gone := []string{logtest.Name(5, ".log.deleted"), logtest.Name(5, ".snapshot.deleted"), logtest.Name(5, ".index"), logtest.Name(25, ".txnindex")}
	stay := []string{logtest.Name(10, ".log.cleaned"), logtest.Name(10, ".log.bak"), "00000000000000000005-0000000001.checkpoint.deleted", "notes.deleted"}
	compacted, swapping, metadata := orders(), orders(), orders()
	swapping.Topic, metadata.Topic = "swapping", "__cluster_metadata"
	for _, p := range []*logtest.Partition{&compacted, &swapping, &metadata} {
		p.Files = map[string]string{}
		for _, name := range slices.Concat(gone, stay) {
			p.Files[name] = "x"
		}
	}
	swapping.Files[logtest.Name(5, ".log.swap")] = ""
	deleted, stray := orders(), orders()
	deleted.State, stray.State, stray.Files = "delete", "stray", map[string]string{"a/b/c": "x"}
	stray.Segments = nil
	dir := write(t, compacted, swapping, metadata, deleted, stray)

	want := tree(t, dir)
	forget := func(prefix string) {
		for name := range want {
			if strings.HasPrefix(name, prefix) {
				delete(want, name)
			}
		}
	}
	for _, name := range gone {
		delete(want, "orders-0/"+name)
	}
	forget(deleted.Name())
	options := stated("cleanup.policy=compact")
	mustPrune(t, dir, true, options)
	assert.Equal(t, want, tree(t, dir))

	options.Stray = true
	forget(stray.Name())
	mustPrune(t, dir, true, options)
	assert.Equal(t, want, tree(t, dir))
}

func TestStrayByTheMetadataLogStays(t *testing.T) {
	dir := fixture.Copy(t, fixture.Demo)
	data := filepath.Join(dir, "data")
	require.NoError(t, os.Remove(filepath.Join(data, "orders-0", logtest.TopicIDFile)))
	require.NoError(t, os.Rename(filepath.Join(data, "orders-1"), filepath.Join(data, "orders-1.0123-stray")))
	original := tree(t, filepath.Join(data, "orders-0"))
	options := repair.PruneOptions{Stray: true, SettingsUnchanged: true, MoveTo: t.TempDir()}
	before(-1)(&options)
	r := mustPrune(t, dir, true, options, filepath.Join(dir, "server.properties"))
	assert.Equal(t, original, tree(t, filepath.Join(data, "orders-0")))
	assert.Equal(t, "disowned", r.Skipped[0].Reason)
	assert.Equal(t, finding.StrayStillAssigned, r.Findings[slices.IndexFunc(r.Findings, func(f facts.Finding) bool { return f.Partition != nil && *f.Partition == 1 })].Code)
}

func TestLinksAreNotFollowed(t *testing.T) {
	outside := write(t, orders())
	original := tree(t, outside)
	partition, deleted := orders(), orders()
	partition.Number, deleted.State = 1, "delete"
	dir := write(t, partition, deleted)
	linkedLog := filepath.Join(dir, "orders-1", logtest.Name(0, ".log"))
	require.NoError(t, os.Remove(linkedLog))
	for link, target := range map[string]string{
		linkedLog:                                     file(outside, 0, ".log"),
		filepath.Join(dir, "orders-0"):                filepath.Join(outside, "orders-0"),
		filepath.Join(dir, "orders-2.01-delete"):      filepath.Join(outside, "orders-0"),
		filepath.Join(dir, deleted.Name(), "outside"): outside,
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	r := mustPrune(t, dir, true, stated())
	require.Len(t, r.Skipped, 3)
	for _, skip := range r.Skipped {
		assert.Equal(t, "linked", skip.Reason)
	}
	assert.NoDirExists(t, filepath.Join(dir, deleted.Name()))
	options := stated()
	options.HighWatermark = "end"
	assert.Empty(t, mustPrune(t, filepath.Join(dir, "orders-0"), true, options).Partitions)
	assert.Equal(t, original, tree(t, outside))
}

func TestFreeTakesTheOldestOfWhatMayGo(t *testing.T) {
	older, damaged, blocked := orders(), orders(), orders()
	older.Topic, older.Segments = "older", logtest.Segments(3, 2, 5, start-60_000)
	damaged.Topic, damaged.Segments = "damaged", logtest.Segments(3, 2, 5, start-120_000)
	blocked.Topic, blocked.Segments[0].Batches[0].Timestamp = "blocked", 2*start
	dir := write(t, orders(), older, damaged, blocked)
	require.NoError(t, logtest.Flip(filepath.Join(dir, "damaged-0", logtest.Name(0, ".log")), 100, 1))
	options := stated("retention.ms=-1", "blocked:retention.ms=5000")
	free(5 * segmentBytes)(&options)
	mustPrune(t, dir, true, options)
	for name, want := range map[string]int64{"blocked-0": 20, "older-0": 20, "orders-0": 10, "damaged-0": 0} {
		assert.Equal(t, want, firstBase(t, filepath.Join(dir, name)), name)
	}
}

func TestCutByTimeStopsAtAFutureTimestamp(t *testing.T) {
	p, options := orders(), stated()
	p.Segments[1].Batches[0].Timestamp = 2 * start
	beforeTime(start + 8000)(&options)
	r := mustPrune(t, write(t, p), false, options)
	assert.Equal(t, segmentBytes, r.Bytes)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Message, "give an offset")
}

func TestPinRefusesMoreThanWasShown(t *testing.T) {
	longer, other, stray := orders(), orders(), orders()
	longer.Segments, other.Number, stray.State = logtest.Segments(6, 2, 5, start), 1, "stray"
	for name, after := range map[string][]logtest.Partition{"more data": {longer}, "another partition": {orders(), other}, "a stray": {orders(), stray}} {
		dir := t.TempDir()
		require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{orders()}, ModTime: start}.Write(dir))
		options := stated("retention.ms=-1", fmt.Sprint("retention.bytes=", 3*segmentBytes))
		options.Stray, options.MoveTo = true, t.TempDir()
		var err error
		options.Pin, err = repair.ParsePin(mustPrune(t, dir, false, options).PlanID)
		require.NoError(t, err)
		require.NoError(t, logtest.Dir{Partitions: after, ModTime: start}.Write(dir))
		_, err = prune(t, dir, true, options)
		assert.ErrorIs(t, err, repair.ErrRefused, name)
	}
}

func TestMoveOverwritesNothing(t *testing.T) {
	dir, options := write(t, orders()), stated()
	options.MoveTo = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(options.MoveTo, "orders-0"), 0o755))
	require.NoError(t, os.WriteFile(file(options.MoveTo, 10, ".log"), []byte("another replica's"), 0o644))
	_, err := prune(t, dir, true, options)
	require.ErrorContains(t, err, "not overwritten")
	assert.Equal(t, span(10, 50), readable(t, filepath.Join(dir, "orders-0")))
	assert.Equal(t, "another replica's", tree(t, options.MoveTo)["orders-0/"+logtest.Name(10, ".log")])
}

func TestPlanPruneTouchesNoFile(t *testing.T) {
	other := orders()
	other.Number = 1
	dir := write(t, orders(), other)
	snap, err := inspect.Load(t.Context(), []string{dir}, inspect.LoadOptions{})
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(dir))
	m, err := model.New(snap, model.Options(stated().Options))
	require.NoError(t, err)
	plan := repair.PlanPrune(m, repair.Request{BeforeOffset: new(int64(30)), Select: func(r *model.Replica) bool { return r.Number == 1 }})
	assert.Equal(t, [2]int64{3 * segmentBytes, segmentBytes}, [2]int64{plan.Bytes, plan.BeyondBytes})
}

func FuzzParsePin(f *testing.F) {
	for _, seed := range []string{"cloghdrao-1vvi", "mgilskw6-6n1l-1-c18b6z", "a-b-0-0", "--"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		if pin, err := repair.ParsePin(given); err == nil {
			assert.Equal(t, given, pin.String())
		}
	})
}
