package main

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/dump"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/logdir"
)

// dumpCommand holds the flags of kseg dump.
type dumpCommand struct {
	*app
	dump                   inspect.DumpOptions
	from, to, view, format string
	bytes                  string
	locate, restorePlan    bool
	stderrTurn             sync.Mutex
}

var (
	dumpViews   = map[string]logdir.View{"disk": logdir.Disk, "uncommitted": logdir.Uncommitted, "committed": logdir.Committed}
	dumpFormats = map[string]inspect.DumpFormat{"text": inspect.DumpText, "json": inspect.DumpJSON, "raw": inspect.DumpRaw}
	dumpFilters = []string{"key", "key-base64", "key-hex", "key-regex", "value", "value-regex", "header", "producer-id"}
)

func (d *dumpCommand) rangeFlags(cmd *cobra.Command) {
	check := func(given string) (string, error) {
		_, err := parseBound(given, text.Clock{LastWrite: 1})
		return given, err
	}
	d.view = "disk"
	choiceFlag(cmd, &d.view, "view",
		"`WHICH` records: all on disk, or what a consumer of that isolation level gets", "disk", "uncommitted", "committed")
	parsedFlag(cmd, &d.from, "from", "start at `OFFSET|TIME`; a time is RFC 3339, a date, @ and epoch milliseconds, or such as -2h", check)
	parsedFlag(cmd, &d.to, "to", "stop before `OFFSET|TIME`", check)
	parsedFlag(cmd, &d.dump.Tail, "tail", "only the last `N` matches of each partition", parseCount)
	parsedFlag(cmd, &d.dump.Limit, "limit", "stop after `N` matches in all", parseCount)
	cmd.Flags().BoolVar(&d.dump.SkipDamaged, "skip-damaged", false, "after damage, resume at the next batch whose CRC holds")
	cmd.Flags().BoolVar(&d.dump.SkipOpenTransactions, "skip-open-transactions", false,
		"with --view committed, leave out the transactions that are still open, and read on behind them")
	cmd.Flags().BoolVar(&d.dump.BestReplica, "best-replica", false, "take each partition once, from its most complete copy")
}

func (d *dumpCommand) filterFlags(cmd *cobra.Command) {
	s := &d.dump.Selection
	asText := func(given string) ([]byte, error) { return append([]byte{}, given...), nil }
	appendingFlag(cmd, &s.Keys, "key", "only records whose whole key is `TEXT`; repeatable", asText)
	appendingFlag(cmd, &s.Keys, "key-base64", "as --key, for a key in `BASE64`", base64.StdEncoding.DecodeString)
	appendingFlag(cmd, &s.Keys, "key-hex", "as --key, for a key in `HEX`", hex.DecodeString)
	parsedFlag(cmd, &s.KeyRegex, "key-regex", "only records whose key matches `REGEX`", regexp.Compile)
	parsedFlag(cmd, &s.Value, "value", "only records whose value contains `TEXT`", asText)
	parsedFlag(cmd, &s.ValueRegex, "value-regex", "only records whose value matches `REGEX`", regexp.Compile)
	appendingFlag(cmd, &s.Headers, "header", "only records with the header `NAME[=VALUE]`; repeatable",
		func(given string) (inspect.HeaderFilter, error) {
			name, value, valued := strings.Cut(given, "=")
			if valued {
				return inspect.HeaderFilter{Key: []byte(name), Value: append([]byte{}, value...)}, nil
			}
			return inspect.HeaderFilter{Key: []byte(name)}, nil
		})
	appendingFlag(cmd, &s.ProducerIDs, "producer-id", "only records and markers of the producer `ID`; repeatable",
		func(given string) (int64, error) {
			id, err := strconv.ParseInt(strings.TrimSpace(given), 10, 64)
			if err != nil || id < -1 {
				return 0, errors.New("it is a whole number, or -1 for none")
			}
			return id, nil
		})
	cmd.Flags().BoolVar(&d.locate, "locate", false, "list the physical copies of the matches, without their content")
}

func (d *dumpCommand) formatFlags(cmd *cobra.Command) {
	var decoders []string
	for _, decoder := range dump.Decoders() {
		decoders = append(decoders, string(decoder))
	}
	d.format, d.dump.Decoder, d.dump.Delimiter = "text", string(dump.Auto), []byte("\n")
	choiceFlag(cmd, &d.format, "format", "the `FORM` of the output", "text", "json", "raw")
	d.bytes = "auto"
	choiceFlag(cmd, &d.bytes, "bytes", "`HOW` JSON has keys and values; base64 gives every record the same fields", "auto", "base64")
	choiceFlag(cmd, &d.dump.Decoder, "decoder", "read keys and values as `KIND`", decoders...)
	listFlag(cmd, &d.load.Schemas, "schemas", "decode with the schemas in `PATH`: a log directory that has _schemas, a registry's JSON, "+
		"or .avsc and .proto files; repeatable", nil)
	parsedFlag(cmd, &d.dump.Delimiter, "delimiter",
		"end each raw value with `TEXT`, in which \\n, \\t, \\0 and \\x00 are escapes (default \\n)", parseDelimiter)
	cmd.Flags().BoolVar(&d.dump.Batches, "batches", false, "print batches instead of records")
	cmd.Flags().BoolVar(&d.dump.ShowSecrets, "show-secrets", false, "print the passwords and credentials in the metadata log")
	cmd.Flags().BoolVar(&d.restorePlan, "restore-plan", false,
		"instead of the records, print the commands that create their topics in a new cluster and move the groups")
}

// appendingFlag adds a repeatable flag, whose values parse makes.
func appendingFlag[T any](cmd *cobra.Command, into *[]T, name, usage string, parse func(string) (T, error)) {
	parsedFlag(cmd, into, name, usage, func(given string) ([]T, error) {
		item, err := parse(given)
		return append(*into, item), err
	})
}

// check refuses flags that contradict each other, and completes the options.
func (d *dumpCommand) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	if d.json && given("format") && d.format != "json" {
		return fmt.Errorf("--json contradicts --format %s", d.format)
	}
	if d.json = d.json || d.format == "json"; d.json {
		d.format = "json"
	}
	for _, name := range []string{"key-regex", "value", "value-regex"} {
		if v, ok := cmd.Flags().Lookup(name).Value.(*value); ok && len(v.given) > 1 {
			return fmt.Errorf("--%s is given twice; for either of two, use a regular expression such as 'a|b'", name)
		}
	}
	raw := d.format == "raw"
	switch {
	case raw && d.dump.Batches:
		return errors.New("--format raw prints values, so it does not go with --batches")
	case !raw && given("delimiter"):
		return errors.New("--delimiter needs --format raw")
	case d.locate && !slices.ContainsFunc(dumpFilters, given):
		return errors.New("--locate needs a filter, such as --key, --value, --header or --producer-id")
	case d.locate && (raw || d.view != "disk" || slices.ContainsFunc([]string{"tail", "limit", "batches"}, given)):
		return errors.New("--locate lists every copy on disk, so it does not go with --view, --tail, --limit, --batches or --format raw")
	}
	if err := d.checkExport(given); err != nil {
		return err
	}
	d.dump.View, d.dump.Format = dumpViews[d.view], dumpFormats[d.format]
	if d.bytes == "base64" {
		d.dump.Format = inspect.DumpBase64
	}
	d.dump.AtLogEnd, d.dump.EscapeRaw = d.options.HighWatermark == model.AtLogEnd, d.stdoutIsTerminal
	return nil
}

// checkExport is check for the flags that take records into a table or another cluster.
func (d *dumpCommand) checkExport(given func(flag string) bool) error {
	switch {
	case d.bytes == "base64" && (d.locate || d.restorePlan || d.dump.Batches):
		return errors.New("--bytes is about records, so it does not go with --locate, --restore-plan or --batches")
	case d.bytes == "base64" && !d.json:
		return errors.New("--bytes base64 needs --json")
	case d.dump.SkipOpenTransactions && d.view != "committed":
		return errors.New("--skip-open-transactions needs --view committed")
	case d.locate && (d.dump.BestReplica || d.restorePlan):
		return errors.New("--locate lists every copy on disk, so it does not go with --best-replica or --restore-plan")
	case d.restorePlan && (d.format == "raw" || d.dump.Batches):
		return errors.New("--restore-plan prints commands, so it does not go with --batches or --format raw")
	case !d.restorePlan && given("groups"):
		return errors.New("--groups needs --restore-plan")
	}
	return nil
}

func (d *dumpCommand) resolveRange(clock text.Clock) error {
	var from, to *dump.Bound
	var err error
	if d.from != "" {
		if from, err = parseBound(d.from, clock); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
	}
	if d.to != "" {
		if to, err = parseBound(d.to, clock); err != nil {
			return fmt.Errorf("--to: %w", err)
		}
	}
	if from != nil && to != nil && from.IsTime == to.IsTime && to.N <= from.N {
		return usageError{errors.New("--to is the first record that is left out, so it must lie behind --from")}
	}
	d.dump.From, d.dump.To = publicBound(from), publicBound(to)
	return nil
}

func publicBound(b *dump.Bound) inspect.Bound {
	switch {
	case b == nil:
		return inspect.Bound{}
	case b.IsTime:
		return inspect.AtTime(time.UnixMilli(b.N))
	}
	return inspect.AtOffset(b.N)
}

// parseBound reads an offset, which is a bare integer, or else a time.
func parseBound(given string, clock text.Clock) (*dump.Bound, error) {
	offset, err := strconv.ParseInt(strings.TrimSpace(given), 10, 64)
	switch {
	case err == nil && offset < 0:
		return nil, errors.New("an offset is 0 or more; --tail counts from the end, and a time such as -2h needs its unit")
	case err == nil:
		return &dump.Bound{N: offset}, nil
	}
	ms, err := text.ParseTime(given, clock)
	return &dump.Bound{N: ms, IsTime: true}, err
}

func parseDelimiter(given string) ([]byte, error) {
	if given == `\0` {
		return []byte{0}, nil
	}
	delimiter := []byte{}
	for given != "" {
		r, multibyte, rest, err := strconv.UnquoteChar(given, 0)
		switch {
		case err != nil:
			return nil, errors.New(`a backslash starts an escape such as \n, \t, \\ or \x00`)
		case multibyte:
			delimiter = append(delimiter, string(r)...)
		default:
			delimiter = append(delimiter, byte(r))
		}
		given = rest
	}
	return delimiter, nil
}
