// Package errkind has the sentinels that package inspect exports, for the packages below it.
//
// A message names an option as Go code spells it, such as Options.Capacity. The command line puts
// its flags in their place.
package errkind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// The kinds of error, which package inspect describes.
var (
	ErrOption    = errors.New("an option is wrong or missing")
	ErrDetail    = errors.New("the snapshot has too little detail")
	ErrNoMatch   = errors.New("nothing matches the selection")
	ErrNoRecords = errors.New("the source has no records to read")
	ErrBadFile   = errors.New("a file cannot be used")
	ErrLimit     = errors.New("the answer passes a limit")
)

// Newf returns an error with the given message, for which [errors.Is] finds kind.
func Newf(kind error, format string, args ...any) error {
	return Mark(kind, fmt.Errorf(format, args...))
}

// Mark gives an error a kind, and leaves its message as it is. Nil stays nil.
func Mark(kind, err error) error {
	if err == nil {
		return nil
	}
	return &marked{err, kind}
}

// BadFile marks a failure to read a file, unless that is absent or forbidden, or the caller gave up.
func BadFile(err error) error {
	for _, other := range []error{fs.ErrNotExist, fs.ErrPermission, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, other) {
			return err
		}
	}
	return Mark(ErrBadFile, err)
}

type marked struct {
	error
	kind error
}

func (m *marked) Is(target error) bool { return target == m.kind }
func (m *marked) Unwrap() error        { return m.error }
