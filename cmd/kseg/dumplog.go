package main

import "github.com/spf13/cobra"

func newDumpLogCmd(*app) *cobra.Command { return nil }
