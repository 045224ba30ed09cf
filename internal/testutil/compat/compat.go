// Package compat lists what kseg promises to importers and scripts, one promise to a line, so that
// a test can tell an addition from a change that breaks someone.
package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Compare returns the recorded promises that no longer hold, and those that are new.
func Compare(recorded, current []string) (broken, added []string) {
	return slices.DeleteFunc(without(recorded, current), unnameable.MatchString), without(current, recorded)
}

// unnameable matches the lines about unexported types, on whose names no importer can depend.
var unnameable = regexp.MustCompile(`^\S+\.[a-z]\w* (type struct|is comparable)$| embeds \*?\w+\.[a-z]\w*$`)

func without(lines, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, line := range others {
		known[line] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return known[line] })
}

// Package is a package as go list describes it.
type Package struct {
	ImportPath, Name, Dir string
	Export                string // the file with its compiled types
	GoFiles, Deps         []string
	Standard              bool
}

// Module is the compiled types of a module's packages, and of all that they import.
type Module struct {
	Path     string
	Packages map[string]Package
	files    *token.FileSet
	types.Importer
}

// Load compiles the packages that match the patterns in the module at dir, whose path is given.
func Load(dir, path string, patterns ...string) (*Module, error) {
	cmd := exec.Command("go", append([]string{"list", "-export", "-deps", "-json=ImportPath,Name,Dir,Export,GoFiles,Deps,Standard"}, patterns...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &complaint
	listing, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w: %s", err, &complaint)
	}
	m := &Module{Path: path, Packages: map[string]Package{}, files: token.NewFileSet()}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p Package
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		m.Packages[p.ImportPath] = p
	}
	m.Importer = importer.ForCompiler(m.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(m.Packages[path].Export) })
	return m, nil
}

// Owns reports whether a package belongs to the module.
func (m *Module) Owns(path string) bool { return strings.HasPrefix(path+"/", m.Path+"/") }

func (m *Module) isPublic(path string) bool {
	return m.Owns(path) && m.Packages[path].Name != "main" && !strings.Contains(path+"/", "/internal/")
}

// parse returns the syntax of a package.
func (m *Module) parse(p Package) (files []*ast.File, err error) {
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(m.files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// Sorted sorts lines, and drops those that repeat.
func Sorted(lines []string) []string {
	slices.Sort(lines)
	return slices.Compact(lines)
}
