package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/source"
)

// ErrInsideLogDir means that a destination lies in Kafka's data. There a new directory or .log
// stops the broker from starting, and any file takes space from it.
var ErrInsideLogDir = errors.New("inside a Kafka log directory")

// CheckDestination refuses a path that is, or lies below, a log directory or a partition directory
// once symbolic links are resolved. The path need not exist.
func CheckDestination(path string) error {
	dir, err := resolve(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for {
		if source.InUseByKafka(dir) {
			return fmt.Errorf("%s is %w (%s); choose a place outside it", path, ErrInsideLogDir, dir)
		}
		if filepath.Dir(dir) == dir {
			return nil
		}
		dir = filepath.Dir(dir)
	}
}

// resolve returns the absolute path, free of links, at which a file created as path would lie. It
// does not clean the path first, since "link/.." is not ".".
func resolve(path string) (string, error) {
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(path) {
		if separator != "/" { // Windows itself cleans a path before it follows links
			absolute, err := filepath.Abs(path)
			if err != nil {
				return "", err
			}
			return resolve(absolute)
		}
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = cwd + separator + path
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, cause(err)
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), separator))
	if parent == "" || name == "" {
		return "", cause(err)
	}
	if parent, err = resolve(parent); err != nil {
		return "", err
	}
	return resolveIn(parent, name)
}

// resolveIn resolves a name that may be missing, or a dangling link, in a resolved directory.
func resolveIn(dir, name string) (string, error) {
	path := filepath.Join(dir, name)
	if _, err := os.Lstat(dir); err != nil && name == ".." {
		return "", cause(err)
	}
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = dir + string(filepath.Separator) + target
		}
		return resolve(target)
	}
	return path, nil
}
