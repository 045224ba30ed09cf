package main

import "strings"

// flagNames rewords the library's errors, which name its options, for the command line.
var flagNames = strings.NewReplacer(
	"LoadOptions.ConfigFiles", "--config",
	"LoadOptions.Topics", "--topic",
	"ForecastOptions.Watermarks", "--watermark",
	"PruneOptions.BeforeOffset", "--before",
	"DumpOptions.BestReplica", "--best-replica",
	"Selection.Decoder", "--decoder",
	"Options.Set", "--set",
	"Options.Capacity", "--capacity",
	"Options.HighWatermark", "--high-watermark",
	"Options.Uploaded", "--uploaded",
)
