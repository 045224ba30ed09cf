package main

import "github.com/spf13/cobra"

func newVerifyCmd(*app) *cobra.Command { return nil }
