package finding

import (
	"github.com/kseg/kseg/segment/facts"
)

var reading = Area{100, "What was not read"}

// AboutMissingInput reports whether findings of a code say that something was not read.
func AboutMissingInput(code facts.Code) bool { return catalogue[code].Area == reading.Title }

// These codes are constants because package verify exports them.
const (
	Unreadable facts.Code = "unreadable"
	NotDecoded facts.Code = "not-decoded"
)

// Why an answer may be incomplete.
var (
	_ = reading.declare(Unreadable, facts.Error,
		"A file cannot be opened or read, so kseg does not know anything that depends on it.",
		"Check the file's permissions, and the disk.")
	NotRead = reading.declare("not-read", facts.Warning,
		"A path was skipped. It holds none of Kafka's files, or its log directories lie too deep to be found.",
		"Name the log directory itself.")
	_ = reading.declare(NotDecoded, facts.Warning,
		"A batch decompresses to more than kseg's limit, so its records were not read.",
		"Run kseg verify to list every such batch.")
	ArchiveDamaged = reading.declare("archive-damaged", facts.Error,
		"An archive is truncated or damaged. Any of its partitions may lack files, "+
			"so kseg cannot say what retention would delete.",
		"Copy it again, and check that tar ends without an error.")
	ArchiveLink = reading.declare("archive-link", facts.Warning,
		"An archive holds a symbolic or hard link, which kseg does not follow.",
		"Make the archive with tar --dereference --hard-dereference.")
	NeedsData = reading.declare("needs-data", facts.Warning,
		"A scan file, or one pass over a tar stream, does not hold what this command needs.",
		"Run kseg scan --deep, or this command, where the data is.")
	MetadataIncomplete = reading.declare("metadata-incomplete", facts.Warning,
		"Part of the KRaft metadata log is missing, so a topic may have settings that kseg does not see.",
		"Give the output of kafka-configs --describe --all with --config, or give a complete copy of this directory.")
	UploadsUnknown = reading.declare("uploads-unknown", facts.Warning,
		"__remote_log_metadata has lost records, so kseg cannot tell which segments are in remote storage.",
		"Give each tiered partition's highest uploaded offset with --uploaded.")
	MtimeReset = reading.declare("mtime-reset", facts.Info,
		"Copying has reset the files' modification times, by which the broker ages segments without timestamps.",
		"Copy with tar, cp -a or rsync -a, which keep them.")
	OldCopy = reading.declare("old-copy", facts.Info,
		"The broker last wrote here over a day ago, so more has expired than when it ran.",
		"To see what the broker would have done at that time, add --now last-write.")
	SegmentVanished = reading.declare("segment-vanished", facts.Warning,
		"A running broker removed a segment before kseg had read it.",
		"Read a copy, or a stopped broker's directory, to get one consistent state.")
	UnknownOutcome = reading.declare("unknown-outcome", facts.Error,
		"The marker that ended a transaction is missing, so its records are left out.",
		"Read another replica, or see its records with --view uncommitted.")
	RecordsWithheld = reading.declare("records-withheld", facts.Info,
		"The output ends at an open transaction or at the high watermark, as it would for a consumer.",
		"To see the rest, add --skip-open-transactions, --view uncommitted or --high-watermark end.")
	HighWatermarkAssumed = reading.declare("high-watermark-assumed", facts.Info,
		"No checkpoint gives the high watermark, so the output runs to the end of the log.",
		"Copy replication-offset-checkpoint with the partition, or add --high-watermark end.")
	RepeatedPartition = reading.declare("repeated-partition", facts.Warning,
		"Several directories hold the same partition, so its records are printed more than once.",
		"Add --best-replica, which takes each partition once, from its most complete copy.")
	SecretsHidden = reading.declare("secrets-hidden", facts.Info,
		"Values that may be passwords or credentials were not printed.",
		"Add --show-secrets to print them.")
)
