package main

import "github.com/spf13/cobra"

func newDoctorCmd(*app) *cobra.Command { return nil }
