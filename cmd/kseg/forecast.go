package main

import "github.com/spf13/cobra"

func newForecastCmd(*app) *cobra.Command { return nil }
