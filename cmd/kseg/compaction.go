package main

import "github.com/spf13/cobra"

func newCompactionCmd(*app) *cobra.Command { return nil }
