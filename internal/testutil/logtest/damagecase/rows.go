package damagecase

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/testutil/logtest"
)

var (
	sound   = Outcome{End: End}
	refuses = Outcome{Refuses: true}
)

func loses(first, last int64) Outcome { return Outcome{Lost: Range{first, last}, End: End} }

// cuts is the loss of everything from first on.
func cuts(first int64) Outcome { return Outcome{Lost: Range{first, End - 1}, Cut: true, End: first} }

func always(o Outcome) [3]Outcome { return [3]Outcome{o, o, o} }

// untilRescan is damage that only a full rescan notices.
func untilRescan(unnoticed, rescan Outcome) [3]Outcome {
	return [3]Outcome{unnoticed, unnoticed, rescan}
}

// untilCrash is damage that any recovery notices.
func untilCrash(clean, recovered Outcome) [3]Outcome { return [3]Outcome{clean, recovered, recovered} }

// Rows returns the table.
func Rows() []Row {
	return slices.Concat(batchRows(), offsetRows(), endRows(), indexRows(), fileRows())
}

func row(name, code string, want [3]Outcome, damage func(*files)) Row {
	return Row{Name: name, Code: code, Want: want, damage: damage}
}

func batchRows() []Row {
	return []Row{
		row("undamaged", "", always(sound), nil),
		row("payload-closed", "bad-crc", untilRescan(loses(150, 159), cuts(150)), func(f *files) { f.flip(150, 100, 1) }),
		row("payload-active", "bad-crc", untilCrash(loses(450, 459), cuts(450)), func(f *files) { f.flip(450, 100, 1) }),
		row("payload-no-index", "bad-crc", always(Outcome{Lost: Range{150, 199}, Cut: true, End: End}), func(f *files) {
			f.flip(150, 100, 1)
			f.remove(100, ".index")
		}),
		row("zeroed-page", "corrupt-batch", untilRescan(loses(130, 169), cuts(130)), func(f *files) {
			f.batch(130, func(b []byte) { clear(b[:4096]) })
		}),
		row("zeroed-page-replayed", "corrupt-batch", [3]Outcome{loses(130, 169), refuses, cuts(130)}, func(f *files) {
			f.batch(130, func(b []byte) { clear(b[:4096]) })
			for base := int64(100); base <= End; base += 100 {
				f.remove(base, ".snapshot")
			}
		}),
		row("length-low-bit", "bad-length", untilRescan(loses(150, 169), cuts(150)), func(f *files) { f.flip(150, 11, 1) }),
		row("length-high-bit", "bad-length", untilRescan(loses(150, 169), cuts(150)), func(f *files) { f.flip(150, 8, 0x40) }),
		row("magic-6", "bad-magic", always(loses(150, 159)), func(f *files) { f.flip(150, 16, 4) }),
		row("epoch-bit", "bad-leader-epoch", always(sound), func(f *files) { f.flip(150, 15, 4) }),
	}
}

func offsetRows() []Row {
	return []Row{
		row("offset-lower", "bad-offset", always(loses(150, 159)), func(f *files) { f.shift(150, -16) }),
		row("offset-higher", "bad-offset", always(loses(150, 169)), func(f *files) { f.shift(150, 1024) }),
		row("offset-indexed", "bad-offset", untilRescan(loses(140, 169), cuts(100)), func(f *files) { f.shift(140, 1024) }),
		row("offset-no-index", "bad-offset", always(refuses), func(f *files) {
			f.shift(140, 1024)
			f.remove(100, ".index")
		}),
		row("offset-last", "bad-offset", always(Outcome{Lost: Range{490, 499}, End: 1524}), func(f *files) { f.shift(490, 1024) }),
		row("offset-huge", "bad-offset", untilCrash(loses(450, 469), refuses), func(f *files) { f.shift(450, 1<<40) }),
		row("overlap", "segments-overlap", always(sound), func(f *files) {
			next := f.read(200, ".log")
			f.edit(100, ".log", func(log []byte) []byte { return append(log, next[:position(next, 230)]...) })
		}),
	}
}

func endRows() []Row {
	return []Row{
		row("torn", "torn-tail", untilCrash(Outcome{Lost: Range{490, 499}, End: 490, Stuck: true}, cuts(490)), func(f *files) {
			f.edit(400, ".log", func(log []byte) []byte { return log[:len(log)-7] })
		}),
		row("torn-indexed", "torn-tail", untilCrash(Outcome{Lost: Range{400, 499}, End: 400, Stuck: true}, cuts(480)), func(f *files) {
			f.edit(400, ".log", func(log []byte) []byte { return log[:position(log, 480)+100] })
		}),
		row("zero-tail", "zero-tail", untilCrash(refuses, sound), func(f *files) { f.pad(400, ".log", 4096) }),
		row("ends-early", "missing-offsets", always(loses(150, 199)), func(f *files) {
			f.edit(100, ".log", func(log []byte) []byte { return log[:position(log, 150)] })
		}),
		row("middle-missing", "missing-offsets", always(loses(100, 199)), func(f *files) { f.remove(100, ".log", ".index", ".timeindex") }),
		row("active-missing", "log-ends-early", always(Outcome{Lost: Range{400, 499}, End: 400}), func(f *files) {
			f.remove(400, ".log", ".index", ".timeindex")
		}),
		row("active-shortened", "log-ends-early", untilCrash(Outcome{Lost: Range{400, 499}, End: 400, Stuck: true}, Outcome{Lost: Range{450, 499}, End: 450}), func(f *files) {
			f.edit(400, ".log", func(log []byte) []byte { return log[:position(log, 450)] })
		}),
	}
}

func indexRows() []Row {
	const txnEntry = 34
	return []Row{
		row("index-missing", "index-missing", always(sound), func(f *files) { f.remove(100, ".index") }),
		{Name: "index-off-by-one", Code: "index-wrong", Want: always(sound), SeeksFail: Range{130, 199}, damage: func(f *files) {
			f.edit(100, ".index", func(b []byte) []byte {
				for at := 7; at < len(b); at += 8 {
					b[at]++
				}
				return b
			})
		}},
		row("index-random", "index-wrong", always(sound), func(f *files) { f.scramble(100, ".index") }),
		row("timeindex-random", "time-index-wrong", always(sound), func(f *files) { f.scramble(100, ".timeindex") }),
		row("timeindex-missing", "time-index-missing", always(sound), func(f *files) { f.remove(100, ".timeindex") }),
		row("active-index-random", "index-wrong", untilCrash(Outcome{Lost: Range{400, 499}, End: 400, Stuck: true}, sound), func(f *files) {
			f.scramble(400, ".index")
		}),
		row("timeindex-padded-oldest", "time-index-padded", untilRescan(Outcome{Lost: Range{0, 99}, Cut: true, End: End}, sound), func(f *files) {
			f.pad(0, ".timeindex", 1200)
		}),
		row("timeindex-padded-middle", "time-index-padded", always(sound), func(f *files) { f.pad(200, ".timeindex", 1200) }),
		{Name: "txnindex-missing", Code: "txn-index-wrong", Want: always(sound), Aborts: true, damage: func(f *files) { f.remove(100, ".txnindex") }},
		{Name: "txnindex-zeroed", Code: "txn-index-wrong", Want: always(sound), Aborts: true, damage: func(f *files) {
			f.write(logtest.Name(100, ".txnindex"), make([]byte, txnEntry))
		}},
	}
}

func fileRows() []Row {
	halfSwap := Outcome{Lost: Range{150, 199}, Cut: true, End: End}
	return []Row{
		row("snapshot-corrupt", "bad-producer-snapshot", always(sound), func(f *files) { f.scramble(End, ".snapshot") }),
		row("epochs-missing", "", always(sound), func(f *files) { f.check(os.Remove(filepath.Join(f.dir, logtest.EpochsFile))) }),
		row("leftovers", "", always(sound), func(f *files) {
			for _, suffix := range []string{".log", ".index", ".timeindex"} {
				f.write(logtest.Name(100, suffix+".swap"), f.read(100, suffix))
			}
			for _, suffix := range []string{".log.deleted", ".log.cleaned", ".log.bak"} {
				f.write(logtest.Name(200, suffix), f.read(200, ".log"))
			}
			f.write(logtest.Name(250, ".index"), f.read(200, ".index"))
		}),
		row("half-swap", "unfinished-swap", untilRescan(halfSwap, cuts(150)), func(f *files) {
			log := f.read(100, ".log")
			f.write(logtest.Name(100, ".log.swap"), log[:position(log, 150)+100])
		}),
		{Name: "start-beyond-end", Code: "start-past-end", LogStart: End + 1, Want: always(Outcome{Lost: Range{0, End - 1}, Cut: true, End: End + 1})},
		row("topic-id-missing", "start-sets-aside", always(Outcome{Lost: Range{0, End - 1}}), func(f *files) {
			f.check(os.Remove(filepath.Join(f.dir, logtest.TopicIDFile)))
		}),
		row("topic-id-malformed", "start-refused", always(refuses), func(f *files) { f.write(logtest.TopicIDFile, []byte("version: 0\ntopic")) }),
		row("epochs-malformed", "start-refused", always(refuses), func(f *files) { f.write(logtest.EpochsFile, []byte("0\n2\n0 0\n")) }),
		row("checkpoint-malformed", "start-refused", always(refuses), func(f *files) { f.write("../"+logtest.CleanerFile, []byte("0\n1\n")) }),
		row("lost-found", "start-refused", always(refuses), func(f *files) { f.check(os.Mkdir(filepath.Join(f.dir, "../lost+found"), 0o755)) }),
		row("notes-log", "start-refused", always(refuses), func(f *files) { f.write("notes.log", nil) }),
	}
}
