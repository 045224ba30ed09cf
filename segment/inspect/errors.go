package inspect

import "github.com/kseg/kseg/internal/errkind"

// The reasons why a call has no answer. Test for them with [errors.Is]; the message has the details.
// A call may also fail with logdir.ErrNoData, or with an error of package fs or of its context.
var (
	// ErrOption means that an option is wrong, or is needed and missing. The message names it.
	ErrOption = errkind.ErrOption
	// ErrDetail means that the snapshot was loaded with too low a [LoadOptions.Detail].
	ErrDetail = errkind.ErrDetail
	// ErrNoMatch means that no partition belongs to the topics and partitions that were asked for.
	ErrNoMatch = errkind.ErrNoMatch
	// ErrNoRecords means that the call reads records, and the source has none: it is a scan file, an
	// index, or a stream that was too long to hold.
	ErrNoRecords = errkind.ErrNoRecords
	// ErrBadFile means that a file of settings, offsets or schemas, a scan or an archive cannot be used.
	ErrBadFile = errkind.ErrBadFile
	// ErrLimit means that the answer would pass one of kseg's limits. Ask a narrower question.
	ErrLimit = errkind.ErrLimit
)
