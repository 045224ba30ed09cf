package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kseg/kseg/internal/analysis/dumplog"
)

// stringDecoder is the only Java class that dump-log can stand in for, and Kafka's default.
const stringDecoder = "org.apache.kafka.tools.api.StringDecoder"

// decoderFlags are in the order in which they outrank each other.
var decoderFlags = []struct {
	name, usage string
	decoder     dumplog.Decoder
}{
	{"offsets-decoder", "decode records of __consumer_offsets", dumplog.Offsets},
	{"transaction-log-decoder", "decode records of __transaction_state", dumplog.Transactions},
	{"cluster-metadata-decoder", "decode records of the KRaft metadata log and its snapshots", dumplog.ClusterMetadata},
	{"remote-log-metadata-decoder", "decode records of __remote_log_metadata", dumplog.RemoteLogMetadata},
	{"share-group-state-decoder", "decode records of __share_group_state", dumplog.ShareGroupState},
	{"print-data-log", "print keys and values as text", dumplog.Text},
}

var classFlags = []string{"key-decoder-class", "value-decoder-class"}

// dumpLogFlags are kafka-dump-log's flags.
type dumpLogFlags struct {
	set     *pflag.FlagSet
	options dumplog.Options
	version bool
}

func addDumpLogFlags(set *pflag.FlagSet) *dumpLogFlags {
	f := &dumpLogFlags{set: set, options: dumplog.Defaults()}
	o := &f.options
	set.StringVar(&o.Files, "files", "", "the comma-separated `LIST` of logs, indexes and snapshots to dump (required)")
	set.BoolVar(&o.DeepIteration, "deep-iteration", false, "add a line for each record; --print-data-log and the decoders imply it")
	set.BoolVar(&o.SkipRecordMetadata, "skip-record-metadata", false, "keep only the key and the value on a record's line")
	set.BoolVar(&o.VerifyIndexOnly, "verify-index-only", false, "check an index against its log without listing it")
	set.BoolVar(&o.IndexSanityCheck, "index-sanity-check", false, "check only an index's length and its two ends")
	set.Int32Var(&o.MaxBytes, "max-bytes", o.MaxBytes, "dump only the whole batches in the first `N` bytes of a log")
	set.Int32Var(&o.MaxMessageSize, "max-message-size", o.MaxMessageSize, "fail on an index entry whose batch has over `N` bytes")
	set.BoolVar(&f.version, "version", false, "print the version")
	for _, d := range decoderFlags {
		set.Bool(d.name, false, d.usage)
	}
	for _, name := range classFlags {
		set.String(name, "", "refused, unless `CLASS` is Kafka's default: kseg runs no Java")
	}
	return f
}

// parse reads the arguments as Kafka's parser does.
func (f *dumpLogFlags) parse(args []string) error {
	return f.set.ParseAll(f.respell(args), func(flag *pflag.Flag, value string) error {
		if flag.Changed && flag.Value.Type() != "bool" {
			return fmt.Errorf("--%s is given twice", flag.Name)
		}
		return f.set.Set(flag.Name, value)
	})
}

// respell turns Kafka's spellings into pflag's: a long flag may have one dash, a switch ignores its
// value, and a decoder class may lack one.
func (f *dumpLogFlags) respell(args []string) []string {
	var out []string
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(args[i], "-"), "-"), "=")
		flag, last := f.set.Lookup(name), i+1 == len(args)
		switch {
		case args[i] == "--":
			return append(out, args[i:]...)
		case flag == nil || !strings.HasPrefix(args[i], "-"):
			out = append(out, args[i])
		case joined && flag.Value.Type() != "bool":
			out = append(out, "--"+name, value)
		case slices.Contains(classFlags, name) && (last || strings.HasPrefix(args[i+1], "-")):
			out = append(out, "--"+name, stringDecoder)
		case flag.Value.Type() == "bool" || last:
			out = append(out, "--"+name)
		default:
			i++
			out = append(out, "--"+name, args[i])
		}
	}
	return out
}

// resolve returns the options that the parsed flags stand for.
func (f *dumpLogFlags) resolve() (dumplog.Options, error) {
	options := f.options
	if !f.set.Changed("files") {
		return options, errors.New("--files is required")
	}
	for _, d := range decoderFlags {
		if f.set.Changed(d.name) && options.Decoder == dumplog.NoData {
			options.Decoder = d.decoder
		}
	}
	for _, name := range classFlags {
		if !f.set.Changed(name) || options.Decoder != dumplog.NoData && options.Decoder != dumplog.Text {
			continue
		}
		// Kafka 3 had the same class in another package.
		if class := f.set.Lookup(name).Value.String(); class != stringDecoder && class != "kafka.serializer.StringDecoder" {
			return options, fmt.Errorf("--%s: kseg cannot run the Java class %q; kseg dump --json exports the bytes without loss",
				name, class)
		}
		options.Decoder = dumplog.Text
	}
	return options, nil
}
