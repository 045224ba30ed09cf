package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kseg": main, "kafka-dump-log": main})
}

// otherCommands makes the scripts run the programs in $KSEG_COMMANDS, such as another processor's build.
func otherCommands(env *testscript.Env) error {
	if dir := os.Getenv("KSEG_COMMANDS"); dir != "" {
		env.Setenv("PATH", dir+string(os.PathListSeparator)+env.Getenv("PATH"))
	}
	return nil
}

// TestScripts runs testdata/*.txtar. Beside testscript's own commands, a script has:
//
//	fixture NAME [DIR]     copy a fixture, with its mtimes, to DIR or NAME; set $NOW to its time
//	status CODE PROGRAM... run a program, and require its exit code
//	chop FILE N            cut N bytes off the end of a file
//	pad FILE N             add N zeros to a file
//	flip FILE POSITION     invert the lowest bit of one byte
func TestScripts(t *testing.T) {
	now := map[string]int64{}
	for _, name := range fixture.Names() {
		now[name] = fixture.Load(t, name).Now
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: otherCommands, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"fixture": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(fixture.CopyTo(args[0], ts.MkAbs(args[len(args)-1])))
			ts.Setenv("NOW", strconv.FormatInt(now[args[0]], 10))
		},
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			code := 0
			err := ts.Exec(args[1], args[2:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				code, err = exit.ExitCode(), nil
			}
			if ts.Check(err); strconv.Itoa(code) != args[0] {
				ts.Fatalf("exit code %d, want %s", code, args[0])
			}
		},
		"chop": editing(func(data []byte, n int) []byte { return data[:len(data)-n] }),
		"pad":  editing(func(data []byte, n int) []byte { return append(data, make([]byte, n)...) }),
		"flip": editing(func(data []byte, n int) []byte { data[n] ^= 1; return data }),
	}})
}

func editing(change func(data []byte, n int) []byte) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		n, err := strconv.Atoi(args[1])
		ts.Check(err)
		ts.Check(logtest.Edit(ts.MkAbs(args[0]), func(data []byte) []byte { return change(data, n) }))
	}
}
