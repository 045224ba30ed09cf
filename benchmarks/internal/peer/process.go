package peer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/kseg/kseg/benchmarks/internal/measure"
)

// The ways in which KafkaReader.java reads a log.
const (
	KafkaMapped = "mapped" // MemoryRecords over a mapping, its fastest
	KafkaFile   = "file"   // FileRecords, as its tools do
)

// Process is a reader in another language: KafkaReader.java or c/reader.c. It stays up, so that
// neither its start nor the compiling of its code is timed.
type Process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

// Start starts cmd, which answers each line with its wall time, its CPU time and a digest.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &Process{cmd, requests, bufio.NewReader(answers)}, cmd.Start()
}

// Read sends one request, and returns what the process measured.
func (p *Process) Read(request ...any) (s measure.Sample, err error) {
	if _, err = fmt.Fprintln(p.requests, request...); err == nil {
		_, err = fmt.Fscanln(p.answers, &s.Wall, &s.CPU, &s.Digest)
	}
	return s, err
}

// Close ends the process, if there is one.
func (p *Process) Close() error {
	if p == nil {
		return nil
	}
	return errors.Join(p.requests.Close(), p.cmd.Wait())
}
