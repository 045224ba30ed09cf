package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

type trafficCmd struct {
	*app
	ask      traffic.Options
	from, to string
}

func newTrafficCmd(a *app) *cobra.Command {
	c := &trafficCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "traffic PATH...",
		Short: "Say who wrote the data, when, and what would shrink it",
		Long: `Read every batch, and say for each topic when its rate changed and which producers account for
that, with its codecs, the size of its batches and the skew between its partitions. Given several
brokers, it counts each partition once. Given two scan files of one broker, it says what grew.`,
		Example: `  kseg traffic /var/lib/kafka/data
  kseg traffic /var/lib/kafka/data --topic orders --from -6h --deep
  kseg traffic /var/lib/kafka/data --recompress zstd
  kseg traffic monday.scan friday.scan`,
		Args: needsPaths,
		RunE: c.run,
	}, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags, a.nowFlag, a.toolFlags)
	check := func(given string) (string, error) {
		_, err := parseNow(given, text.Clock{LastWrite: 1})
		return given, err
	}
	parsedFlag(cmd, &c.from, "from", "only batches from `TIME` on: RFC 3339, a date, epoch milliseconds or such as -2h", check)
	parsedFlag(cmd, &c.to, "to", "only batches before `TIME`", check)
	parsedFlag(cmd, &c.ask.Recompress, "recompress",
		"estimate the size under `CODEC`: zstd, lz4, snappy, gzip, uncompressed", traffic.ParseCodec)
	cmd.Flags().BoolVar(&c.ask.Deep, "deep", false, "also read the records: keys, sizes, tombstones and repeats")
	return cmd
}

func (c *trafficCmd) run(cmd *cobra.Command, paths []string) error {
	snap, options, err := c.snapshot(cmd.Context(), paths, facts.DetailSurvey)
	if err != nil {
		return err
	}
	if err := c.resolveWindow(clockOf(snap, options)); err != nil {
		return err
	}
	m, err := model.New(snap, model.Options(options))
	if err != nil {
		return err
	}
	c.ask.AllProducers, c.ask.Segment = c.all, c.load.Read.SegmentOptions()
	r, err := traffic.Analyze(cmd.Context(), m, c.ask)
	if err != nil {
		return err
	}
	return render(c.app, r, r.Findings, (*report.Printer).Traffic)
}

func (c *trafficCmd) resolveWindow(clock text.Clock) error {
	for _, bound := range []struct {
		flag, given string
		into        **int64
	}{{"--from", c.from, &c.ask.From}, {"--to", c.to, &c.ask.To}} {
		if bound.given != "" {
			ms, err := parseNow(bound.given, clock)
			if err != nil {
				return fmt.Errorf("%s: %w", bound.flag, err)
			}
			*bound.into = &ms
		}
	}
	if c.ask.From != nil && c.ask.To != nil && *c.ask.To <= *c.ask.From {
		return usageError{errors.New("--to must be later than --from")}
	}
	return nil
}
