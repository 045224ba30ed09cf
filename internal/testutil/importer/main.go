// Command importer is the library's main job as an outside program does it. .ci/package builds it
// in a module of its own, so it may import public packages only.
//
//	importer FIXTURE EPOCH_MS
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

func main() {
	if err := listDeletions(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "importer:", err)
		os.Exit(1)
	}
}

func listDeletions(args []string) error {
	if len(args) != 2 {
		return errors.New("give a fixture and a time in epoch milliseconds")
	}
	now, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return err
	}
	snap, err := inspect.Load(context.Background(), []string{filepath.Join(args[0], "data")}, inspect.LoadOptions{
		ConfigFiles: []string{filepath.Join(args[0], "server.properties")},
	})
	if err != nil {
		return err
	}
	report, err := inspect.Retention(snap, inspect.Options{Now: time.UnixMilli(now)})
	if err != nil {
		return err
	}
	for _, p := range report.Partitions {
		for _, s := range p.Segments {
			if s.Verdict == retention.Delete {
				fmt.Println(p.Topic, p.Partition, s.BaseOffset, s.Reason)
			}
		}
	}
	return nil
}
