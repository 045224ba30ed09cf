package main

import "github.com/spf13/cobra"

func newGroupsCmd(*app) *cobra.Command { return nil }
