package main

import "github.com/spf13/cobra"

func newDumpCmd(*app) *cobra.Command { return nil }
