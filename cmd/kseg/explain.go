package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/report"
)

func newExplainCmd(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Say what a finding means, and what to do about it",
		Long:  "Every finding has a code, which reports print in brackets. Without a CODE, all codes are listed.",
		Example: `  kseg explain torn-tail
  kseg explain`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return render(a, finding.Listing{Codes: finding.Catalogue()}, nil, (*report.Printer).Codes)
			}
			entry, err := finding.Explain(args[0])
			if err != nil {
				return usageError{err}
			}
			return render(a, finding.Listing{Codes: []finding.Entry{entry}}, nil, (*report.Printer).Explanations)
		},
	}
	for _, entry := range finding.Catalogue() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(entry.Code))
	}
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

func newVersionCmd(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print kseg's version",
		Example: "  kseg version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(a.stdout, "kseg version", cmd.Root().Version)
			return err
		},
	}
}
