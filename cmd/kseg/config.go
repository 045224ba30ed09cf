package main

import "github.com/spf13/cobra"

func newConfigCmd(*app) *cobra.Command { return nil }
