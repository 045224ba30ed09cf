package statefile

import (
	"math"
	"slices"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// The fixed names in a log directory.
const (
	LockFile          = ".lock"
	MarkerFile        = ".kafka_cleanshutdown"
	MetaFile          = "meta.properties"
	HighWatermarkFile = "replication-offset-checkpoint"
	RecoveryPointFile = "recovery-point-offset-checkpoint"
	LogStartFile      = "log-start-offset-checkpoint"
	CleanerFile       = "cleaner-offset-checkpoint"
	BootstrapFile     = "bootstrap.checkpoint"
	RemoteCacheDir    = "remote-log-index-cache"
)

// The fixed names in a partition directory.
const (
	TopicIDFile     = "partition.metadata"
	EpochsFile      = "leader-epoch-checkpoint"
	QuorumStateFile = "quorum-state"
)

// DirName is what a partition directory's name says.
type DirName struct {
	// Topic may have been shortened, if State is not live.
	Topic  string
	Number int32
	State  facts.State
}

// ParseDirName parses the name of a partition directory. A broker refuses to start on a
// subdirectory whose name does not parse, RemoteCacheDir apart.
func ParseDirName(name string) (DirName, bool) {
	state := facts.Live
	dash := strings.LastIndexByte(name, '-')
	if s := facts.State(name[dash+1:]); s == facts.Delete || s == facts.Future || s == facts.Stray {
		dot := strings.LastIndexByte(name, '.')
		if dash < 0 || dot < 0 || !hasUniqueID(name[:dash]) {
			return DirName{}, false
		}
		name, state = name[:dot], s
		dash = strings.LastIndexByte(name, '-')
	}
	number, ok := parseNumber(name[dash+1:])
	if dash < 1 || !ok || number > math.MaxInt32 {
		return DirName{}, false
	}
	return DirName{name[:dash], int32(number), state}, true
}

// hasUniqueID reports whether name is A-B.C, where no part is empty or holds a blank.
func hasUniqueID(name string) bool {
	if name == "" || strings.ContainsAny(name, blanks) {
		return false
	}
	dash := 1 + strings.IndexByte(name[1:], '-')
	return dash > 0 && strings.LastIndexByte(name[:len(name)-1], '.') > dash+1
}

// Kind is the kind of a file in a partition directory.
type Kind uint8

// The kinds of file.
const (
	Foreign          Kind = iota // not Kafka's; the broker ignores it
	Log                          // .log
	Index                        // .index
	TimeIndex                    // .timeindex
	TxnIndex                     // .txnindex
	ProducerSnapshot             // .snapshot
	RaftSnapshot                 // .checkpoint
	Bookkeeping                  // a file with a fixed name, such as partition.metadata
)

// Suffix is what follows the usual name of a file that is unfinished or retired.
type Suffix uint8

// The suffixes.
const (
	NoSuffix Suffix = iota
	Deleted         // .deleted
	Cleaned         // .cleaned
	Swap            // .swap
	Part            // .part
	Tmp             // .tmp
)

// FileName is what the name of a file in a partition directory says.
type FileName struct {
	// Offset is the base offset; for a snapshot, the first offset that it does not cover.
	Offset int64
	// Epoch is set for a RaftSnapshot.
	Epoch  int32
	Kind   Kind
	Suffix Suffix
	// Numbered is set if Offset was read. A broker does not start on a log or an index without a
	// number, such as notes.log.
	Numbered bool
	// Canonical is set if the name is the one that Kafka gives to this offset, kind and suffix.
	// A broker also reads 7.log and 00000000000000000007.old.log as segment 7.
	Canonical bool
}

const offsetDigits = 20

// ParseFileName classifies a file in a partition directory. It does not allocate.
func ParseFileName(name string) FileName {
	if f, usual := parseUsualName(name); usual {
		return f
	}
	var f FileName
	stem, extension := cutExtension(name)
	if f.Suffix = suffixOf(extension); f.Suffix != NoSuffix {
		name = stem
		stem, extension = cutExtension(name)
	}
	switch f.Kind = kindOf(name, extension); f.Kind {
	case Foreign:
	case Bookkeeping:
		f.Canonical = true
	case RaftSnapshot:
		f.parseRaftStem(stem)
	default:
		number, _, dotted := strings.Cut(stem, ".")
		f.Offset, f.Numbered = parseNumber(number)
		f.Canonical = f.Numbered && !dotted && len(number) == offsetDigits && number[0] == '0'
	}
	return f
}

// parseUsualName reads the name of a segment's log or index, of which a disk may have a million.
func parseUsualName(name string) (f FileName, usual bool) {
	if len(name) <= offsetDigits || name[:2] != "00" { // so the number cannot overflow
		return f, false
	}
	switch f.Kind = kindOf("", name[offsetDigits:]); f.Kind {
	case Log, Index, TimeIndex:
	default:
		return f, false
	}
	for _, c := range []byte(name[2:offsetDigits]) {
		if c-'0' > 9 {
			return f, false
		}
		f.Offset = f.Offset*10 + int64(c-'0')
	}
	f.Numbered, f.Canonical = true, true
	return f, true
}

// parseRaftStem reads OFFSET-EPOCH, which in an unfinished snapshot has random digits after it.
func (f *FileName) parseRaftStem(stem string) {
	const length = offsetDigits + 1 + 10
	if len(stem) < length {
		return
	}
	offset, offsetOK := parseNumber(stem[:offsetDigits])
	epoch, epochOK := parseNumber(stem[offsetDigits+1 : length])
	if offsetOK && epochOK && int64(int32(epoch)) == epoch {
		f.Offset, f.Epoch, f.Numbered = offset, int32(epoch), true
		f.Canonical = stem[offsetDigits] == '-' && (len(stem) == length || f.Suffix == Part)
	}
}

func cutExtension(name string) (stem, extension string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return name[:dot], name[dot:]
	}
	return name, ""
}

func suffixOf(extension string) Suffix {
	switch extension {
	case ".deleted":
		return Deleted
	case ".cleaned":
		return Cleaned
	case ".swap":
		return Swap
	case ".part":
		return Part
	case ".tmp":
		return Tmp
	}
	return NoSuffix
}

func kindOf(name, extension string) Kind {
	switch extension {
	case ".log":
		return Log
	case ".index":
		return Index
	case ".timeindex":
		return TimeIndex
	case ".txnindex":
		return TxnIndex
	case ".snapshot":
		return ProducerSnapshot
	case ".checkpoint":
		return RaftSnapshot
	}
	switch name {
	case TopicIDFile, EpochsFile, QuorumStateFile, "remote_log_snapshot":
		return Bookkeeping
	}
	return Foreign
}

// parseNumber is strconv.ParseInt without the allocation of its error.
func parseNumber(text string) (int64, bool) {
	sign := int64(1)
	if text != "" && (text[0] == '+' || text[0] == '-') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	var n int64
	for i := range len(text) {
		digit := int64(text[i] - '0')
		if digit > 9 || n > math.MaxInt64/10 {
			return 0, false
		}
		if n = n*10 + digit; n < 0 {
			return 0, false
		}
	}
	return sign * n, text != ""
}

// FinishedSwaps returns the .swap files that a starting broker puts in place of segments. It drops
// those from the lowest .cleaned file on, since the cleaner had not finished them.
func FinishedSwaps[File any](files []File, nameOf func(File) FileName) (swaps []File) {
	unfinished := int64(math.MaxInt64)
	for _, file := range files {
		if name := nameOf(file); name.Suffix == Swap {
			swaps = append(swaps, file)
		} else if name.Suffix == Cleaned && name.Numbered {
			unfinished = min(unfinished, name.Offset)
		}
	}
	return slices.DeleteFunc(swaps, func(file File) bool { return nameOf(file).Offset >= unfinished })
}
