// Package measure times contenders in turns, compares them as ratios, and renders the result.
package measure

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Sample is one run.
type Sample struct {
	Wall time.Duration
	// CPU is user and system time, on all threads. Other programs disturb it far less than Wall.
	CPU time.Duration
	// Digest sums up what was read. Those of one row must be equal, but for zero, which means none.
	Digest uint64
}

// Contender is one way to do the job of a row.
type Contender struct {
	Name string
	Run  func() (Sample, error)
}

// Func is a contender within this process.
func Func(name string, run func() (digest uint64, err error)) Contender {
	return Contender{name, func() (Sample, error) {
		runtime.GC() // The garbage of the one before is not this one's.
		cpu, start := cpuTime(), time.Now()
		digest, err := run()
		return Sample{Wall: time.Since(start), CPU: cpuTime() - cpu, Digest: digest}, err
	}}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Command is a contender that is a whole process, which must exit with 0 or an allowed status.
// Its output is discarded, unless command sets Stdout.
func Command(name string, command func() *exec.Cmd, allowed ...int) Contender {
	return Contender{name, func() (Sample, error) {
		cmd, stderr := command(), new(bytes.Buffer)
		cmd.Stderr = stderr
		start := time.Now()
		if err := cmd.Run(); err != nil && !slices.Contains(allowed, cmd.ProcessState.ExitCode()) {
			return Sample{}, fmt.Errorf("%s: %w\n%s", cmd, err, stderr)
		}
		return Sample{Wall: time.Since(start), CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
	}}
}

// WithDigest gives c a digest that was taken in another run, such as from a command's JSON.
func (c Contender) WithDigest(digest uint64) Contender {
	return Contender{c.Name, func() (Sample, error) {
		s, err := c.Run()
		s.Digest = digest
		return s, err
	}}
}

// OnceIfSlow lets several rows share c: after a slow run, it repeats that sample without running.
func (c Contender) OnceIfSlow() Contender {
	var last Sample
	return Contender{c.Name, func() (_ Sample, err error) {
		if last.Wall <= slow {
			last, err = c.Run()
		}
		return last, err
	}}
}

// Cold drops the files from the page cache before each run.
func (c Contender) Cold(paths ...string) Contender {
	return Contender{c.Name, func() (Sample, error) {
		for _, path := range paths {
			f, err := os.Open(path)
			if err != nil {
				return Sample{}, err
			}
			if err := errors.Join(evict(f), f.Close()); err != nil {
				return Sample{}, err
			}
		}
		return c.Run()
	}}
}

// PeakAnonymous runs cmd, which must exit with 0 or an allowed status, and returns the most anonymous
// memory that it was seen to hold, in bytes. It looks every millisecond, and needs Linux.
func PeakAnonymous(cmd *exec.Cmd, allowed ...int) (peak int64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil && !slices.Contains(allowed, cmd.ProcessState.ExitCode()) {
				return 0, fmt.Errorf("%s: %w", cmd, err)
			} else if peak == 0 {
				return 0, errors.New("no RssAnon was seen in /proc")
			}
			return peak, nil
		case <-time.After(time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // It may just have ended.
			_, rest, _ := bytes.Cut(status, []byte("RssAnon:"))
			var kib int64
			if _, err := fmt.Sscan(string(rest), &kib); err == nil {
				peak = max(peak, kib<<10)
			}
		}
	}
}
