package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newScanCmd(a *app) *cobra.Command {
	output := "-"
	cmd := withFlags(&cobra.Command{
		Use:   "scan PATH...",
		Short: "Save a description of the disks in one small file, to analyse elsewhere",
		Long: `Save what kseg knows of a broker's disks in one small file, with no payloads or secrets.
du, segments, retention, config, forecast, replicas and doctor take such files in the place of
directories, many at once. Settings given with --config are saved too, and --now sets its time.`,
		Example: `  kseg scan /var/lib/kafka/data --config server.properties -o broker-1.scan
  ssh broker-1 kseg scan /var/lib/kafka/data | kseg doctor -`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if output == "-" && a.stdoutIsTerminal {
				return usageError{errors.New("a scan is binary: give -o FILE, or redirect standard output")}
			} else if output != "-" {
				if err := outfile.CheckDestination(output); err != nil {
					return err
				}
			}
			snap, options, err := a.snapshot(cmd.Context(), paths, facts.DetailSurvey)
			if err != nil {
				return err
			}
			if !options.Now.IsZero() {
				snap.TakenAt = options.Now.UnixMilli()
				for b := range snap.Brokers {
					snap.Brokers[b].TakenAt = snap.TakenAt
				}
			}
			write := func(w io.Writer) error { return inspect.WriteScan(w, snap) }
			if output == "-" {
				a.aside().Findings(snap.Findings)
				return cmp.Or(write(a.stdout), a.statusOf(snap.Findings))
			}
			if err := outfile.Write(output, outfile.Options{}, write); err != nil {
				return err
			}
			return render(a, report.ScannedOf(output, snap), snap.Findings, (*report.Printer).Scanned)
		},
	}, a.outputFlags, a.selectFlags, a.readFlags, a.configFlag, a.groupsFlag, a.nowFlag, a.deepFlag)
	cmd.Flags().StringVarP(&output, "output", "o", output, "write to `FILE`, by an atomic rename; - is standard output")
	return cmd
}
