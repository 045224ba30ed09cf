package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/text"
)

// value is a flag that is checked as it is read, so that a mistake is refused before any work.
type value struct {
	set   func(string) error
	given []string
}

func (v *value) Set(given string) error {
	v.given = append(v.given, given)
	return v.set(given)
}

func (v *value) String() string { return strings.Join(v.given, ",") }
func (*value) Type() string     { return "string" }

// parsedFlag adds a flag whose value parse makes.
func parsedFlag[T any](cmd *cobra.Command, into *T, name, usage string, parse func(string) (T, error)) {
	cmd.Flags().Var(&value{set: func(given string) (err error) {
		*into, err = parse(given)
		return err
	}}, name, usage)
}

// listFlag adds a repeatable flag, whose values check accepts if it is not nil.
func listFlag(cmd *cobra.Command, into *[]string, name, usage string, check func(string) error) {
	cmd.Flags().Var(&value{set: func(given string) error {
		if *into = append(*into, given); check != nil {
			return check(given)
		}
		return nil
	}}, name, usage)
}

// choiceFlag adds a flag that takes one of some words. Its default is what into holds.
func choiceFlag[T ~string](cmd *cobra.Command, into *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	parsedFlag(cmd, into, name, usage+": "+strings.Join(words, ", "), func(given string) (T, error) {
		if !slices.Contains(words, strings.ToLower(given)) {
			return "", fmt.Errorf("it is one of %s", strings.Join(words, ", "))
		}
		return T(strings.ToLower(given)), nil
	})
	cmd.Flags().Lookup(name).DefValue = string(*into)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func parseCount(given string) (int, error) {
	n, err := strconv.ParseInt(given, 10, 32)
	if err != nil || n < 1 {
		return 0, errors.New("it is a whole number from 1 up")
	}
	return int(n), nil
}

func parsePositiveSize(given string) (int64, error) {
	size, err := text.ParseSize(given)
	if err == nil && size <= 0 {
		err = errors.New("it is a size above 0")
	}
	return size, err
}

func parseRate(given string) (int64, error) {
	return parsePositiveSize(strings.TrimSuffix(given, "/s"))
}
