package main

import "github.com/spf13/cobra"

func newRepairCmd(*app) *cobra.Command { return nil }
