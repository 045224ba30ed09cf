package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newForecastCmd(a *app) *cobra.Command {
	var ask inspect.ForecastOptions
	cmd := withFlags(&cobra.Command{
		Use:   "forecast PATH...",
		Short: "Say when the disk will be full, and which retention limits prevent that",
		Long: `Estimate each topic's traffic from its segments' timestamps. Then say when the disk will be 85%, 90%
and 100% full if that traffic goes on and retention keeps working. Given two scan files of one
broker, also show how much the logs really grew between them.

--watermark previews what a hosted service does as the disk fills. ACTION is expired (delete what
has expired), oldest (delete the oldest data, whatever its retention), drop-N% (delete the oldest
share of each partition) or refuse (refuse writes). With /1d, it runs at most once a day.`,
		Example: `  kseg forecast /var/lib/kafka/data
  kseg forecast copy/ --capacity 500GB --reserve 100GB --days 14
  kseg forecast copy/ --capacity 1TB --watermark 83:drop-10% --watermark 88:refuse`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, options, err := a.snapshot(cmd.Context(), paths, facts.DetailSurvey)
			if err != nil {
				return err
			}
			ask.Options = options
			r, err := inspect.Forecast(snap, ask)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Forecast)
		},
	}, a.reportFlags)
	parsedFlag(cmd, &ask.Reserve, "reserve", "leave `SIZE` of each disk out of the recommended limits", parsePositiveSize)
	parsedFlag(cmd, &ask.Headroom, "headroom", "keep `PERCENT` free in the recommendations (default 20)",
		func(given string) (*float64, error) {
			percent, err := forecast.ParsePercent(given)
			return &percent, err
		})
	parsedFlag(cmd, &ask.Days, "days", "size a disk that keeps `N` days of traffic", parseDays)
	parsedFlag(cmd, &ask.ReplicationFactor, "replication-factor", "with --days, take `N` replicas for every topic", parseCount)
	listFlag(cmd, &ask.Watermarks, "watermark", "act as a hosted service does, from `PERCENT:ACTION`; repeatable",
		func(given string) error {
			_, err := forecast.ParseWatermark(given)
			return err
		})
	return cmd
}

func parseDays(given string) (float64, error) {
	const century = 36500
	days, err := strconv.ParseFloat(given, 64)
	if err != nil || !(days > 0 && days <= century) {
		return 0, errors.New("it is a number of days, above 0 and up to 36500")
	}
	return days, nil
}
