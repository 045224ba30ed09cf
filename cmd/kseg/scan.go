package main

import "github.com/spf13/cobra"

func newScanCmd(*app) *cobra.Command { return nil }
