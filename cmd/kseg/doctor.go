package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
)

type doctorCmd struct {
	*app
	everything bool
}

func newDoctorCmd(a *app) *cobra.Command {
	c := &doctorCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "doctor PATH...",
		Short: "Rank the causes of a full disk, each with its remedy",
		Long: `Run the other analyses, and rank what they find by risk and bytes. Each cause has its evidence
and a remedy to paste, the safest first, with what it frees and loses. With the broker down and no
space left, the first step needs no broker. Nothing is changed.`,
		Example: `  kseg doctor /var/lib/kafka/data --config server.properties
  kseg doctor copy/ --capacity 1TiB --deep
  kseg doctor scans/*.scan`,
		Args: needsPaths,
		RunE: c.run,
	}, a.reportFlags, a.groupsFlag)
	cmd.Flags().BoolVar(&c.everything, "deep", false, "also read every record: verify, simulate compaction and compare replicas")
	return cmd
}

func (c *doctorCmd) run(cmd *cobra.Command, paths []string) error {
	c.load.AllOffsets = c.everything
	snap, options, err := c.snapshot(cmd.Context(), paths, facts.DetailSurvey)
	if err != nil {
		return err
	}
	r, err := doctor.Diagnose(cmd.Context(), snap, doctor.Options{
		Options: options, Deep: c.everything, Read: c.load.Read, Flags: repeatArguments(cmd, nil),
	})
	if err != nil {
		return err
	}
	return render(c.app, r, r.Findings(), (*report.Printer).Doctor)
}
