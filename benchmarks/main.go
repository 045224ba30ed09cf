// Benchmarks measures kseg beside its peers and beside the limits of the machine.
//
//	go run -C benchmarks . [-suite a,b] [-row TEXT] [-write]   the tables of docs/performance.md
//	go run -C benchmarks . -gate                               fail if kseg has become slower
//
// To add a suite, write its rows in suite_NAME.go, list them in suites, and give docs/performance.md
// a section with the lines <!-- NAME --> and <!-- /NAME -->.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kseg/kseg/benchmarks/internal/measure"
	"github.com/kseg/kseg/benchmarks/internal/workload"
	"github.com/kseg/kseg/fixtures/kafka/harness"
)

// suites has the rows of each table, by name.
var suites = map[string]func(*env) []measure.Row{
	"archive":    archiveRows,
	"compaction": compactionRows,
	"deep":       deepRows,
	"doctor":     doctorRows,
	"dump":       dumpRows,
	"dump-log":   dumpLogRows,
	"growth":     growthRows,
	"read":       readRows,
	"retention":  retentionRows,
	"scan":       scanRows,
	"start":      startRows,
	"threads":    threadRows,
	"traffic":    trafficRows,
	"verify":     verifyRows,
	"zookeeper":  zooKeeperRows,
}

// longSuites run last, so that a run which is cut short leaves the most tables.
var longSuites = []string{"scan", "compaction", "growth", "archive"}

func main() {
	log.SetFlags(0)
	all := slices.DeleteFunc(slices.Sorted(maps.Keys(suites)), func(name string) bool { return slices.Contains(longSuites, name) })
	all = append(all, longSuites...)
	cache, _ := os.UserCacheDir() // Without one, the data goes below the working directory.
	var (
		names  = flag.String("suite", strings.Join(all, ","), "the suites to run")
		only   = flag.String("row", "", "run only the rows whose name holds this `text`")
		data   = flag.String("data", filepath.Join(cache, "kseg-benchmarks"), "the `folder` that keeps the generated data")
		binary = flag.String("kseg", "", "measure this `binary` in the rows of commands, in place of a fresh build")
		write  = flag.Bool("write", false, "also put the tables into docs/performance.md")
		gate   = flag.Bool("gate", false, "compare with the floors, and fail below any")
	)
	flag.Parse()
	chosen := strings.Split(*names, ",")
	switch unknown := slices.IndexFunc(chosen, func(name string) bool { return suites[name] == nil }); {
	case unknown >= 0:
		log.Fatalf("there is no suite %q; there are %s", chosen[unknown], strings.Join(all, ", "))
	case flag.NArg() > 0:
		log.Fatalf("%q is no flag; see -h", flag.Arg(0))
	case *write && (*gate || *only != ""):
		log.Fatal("-write needs whole tables, so it goes with neither -gate nor -row")
	}
	harness.Main(func(t harness.T) {
		e := &env{T: t, store: workload.Store(*data), binary: *binary, gate: *gate, dumpLogs: map[string]measure.Contender{}}
		ran := 0
		for _, name := range chosen {
			start := time.Now()
			rows := slices.DeleteFunc(suites[name](e), func(r measure.Row) bool { return !strings.Contains(r.Name, *only) })
			e.run(name, rows, *write)
			if ran += len(rows); len(rows) > 0 {
				e.Logf("%s took %s", name, time.Since(start).Round(time.Second))
			}
			e.stopPeers()
		}
		if ran == 0 {
			e.Fatalf("no row was chosen")
		}
	})
}

func (e *env) run(suite string, rows []measure.Row, write bool) {
	for i := range rows {
		if rows[i].Prepare != nil {
			rows[i].Prepare(&rows[i])
		}
	}
	if e.gate {
		e.runGate(rows)
	} else if len(rows) > 0 {
		e.runTable(suite, rows, write)
	}
}

func (e *env) runGate(rows []measure.Row) {
	for _, row := range rows {
		verdicts, err := row.Gate()
		e.check(err)
		for _, v := range verdicts {
			e.verdict(v.Passed(), "%s", v)
		}
	}
}

func (e *env) runTable(name string, rows []measure.Row, write bool) {
	var results []measure.Result
	for _, row := range rows {
		result, err := row.Measure()
		e.check(err)
		results = append(results, result)
	}
	table, machine := measure.Table(results), e.machine()
	fmt.Printf("## %s\n\n%s\n", name, table)
	if !write {
		return
	}
	path := filepath.Join(harness.Root(e), "docs", "performance.md")
	old, err := os.ReadFile(path)
	e.check(err)
	document := string(old)
	if !strings.Contains(document, "<!-- "+name+" -->") {
		document += fmt.Sprintf("\n## %[1]s\n\n<!-- %[1]s -->\n<!-- /%[1]s -->\n", name)
	}
	document, err = measure.Replace(document, name, table)
	e.check(err)
	document, err = measure.Replace(document, "machine", machine)
	e.check(err)
	e.check(os.WriteFile(path, []byte(document), 0o600))
}
