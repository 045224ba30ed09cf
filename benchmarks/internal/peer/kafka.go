package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// Kafka is a JVM that reads logs with Kafka's own classes. It stays up, so that its code is compiled.
type Kafka struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

// The ways in which Kafka reads a log.
const (
	KafkaMapped = "mapped" // MemoryRecords over a mapping, its fastest
	KafkaFile   = "file"   // FileRecords, as its tools do
)

// StartKafka runs source, which is the path of KafkaReader.java.
func StartKafka(ctx context.Context, classpath, source string) (*Kafka, error) {
	cmd := exec.CommandContext(ctx, "java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-cp", classpath, source)
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &Kafka{cmd, requests, bufio.NewReader(answers)}, cmd.Start()
}

// Read does the work, and returns the time that it took within the JVM.
func (k *Kafka) Read(way string, work Work, path string) (elapsed time.Duration, digest uint64, err error) {
	if _, err = fmt.Fprintln(k.requests, way, work, path); err == nil {
		_, err = fmt.Fscanln(k.answers, &elapsed, &digest)
	}
	return elapsed, digest, err
}

// Close ends the JVM.
func (k *Kafka) Close() error { return errors.Join(k.requests.Close(), k.cmd.Wait()) }
