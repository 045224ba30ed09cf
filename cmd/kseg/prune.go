package main

import "github.com/spf13/cobra"

func newPruneCmd(*app) *cobra.Command { return nil }
