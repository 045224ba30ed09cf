package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"

	"github.com/kseg/kseg/fixtures/kafka/harness"
)

// machine describes the hardware and the software of this run.
func (e *env) machine() string {
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo") // Only Linux has it.
	shown := func(program string, args ...string) []byte {
		out, _ := harness.Command(e.Context(), program, args...).CombinedOutput() // A missing one is "unknown".
		return out
	}
	return fmt.Sprintf("%d cores of %s, %s/%s %s, %s; %s, Java %s, Kafka %s, franz-go %s.\n",
		runtime.GOMAXPROCS(0), find(cpuinfo, `model name\s*: (.*)`),
		runtime.GOOS, runtime.GOARCH, find(shown("uname", "-r"), `^(\d+\.\d+)`),
		find(shown("df", "--output=fstype", string(e.store)), `\n(\S+)`),
		runtime.Version(), find(shown("java", "-version"), `version "(.*?)"`), harness.Newest,
		find(shown("go", "list", "-m", "github.com/twmb/franz-go"), ` v(\S+)`))
}

func find(text []byte, pattern string) string {
	var found string
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		found = string(match[1])
	}
	return cmp.Or(found, "unknown")
}
