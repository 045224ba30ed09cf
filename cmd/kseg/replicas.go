package main

import "github.com/spf13/cobra"

func newReplicasCmd(*app) *cobra.Command { return nil }
