package compat

import (
	"cmp"
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Documents lists the JSON fields of each type that a package passes to its generic function
// render. A line starts with the name of the file that holds the call, less ".go".
func (m *Module) Documents(path, render string) ([]string, error) {
	files, err := m.parse(m.Packages[path])
	if err != nil {
		return nil, err
	}
	info := types.Info{Instances: map[*ast.Ident]types.Instance{}}
	if _, err := (&types.Config{Importer: m}).Check(path, m.files, files, &info); err != nil {
		return nil, err
	}
	var l jsonLister
	for name, call := range info.Instances {
		if name.Name == render {
			l.fields(strings.TrimSuffix(filepath.Base(m.files.File(name.Pos()).Name()), ".go")+" ", call.TypeArgs.At(0), false)
		}
	}
	return Sorted(l.lines), nil
}

type jsonLister struct {
	lines []string
	open  []types.Type // the structs being listed, to stop at one that holds itself
}

func pointee(t types.Type) (_ types.Type, isPointer bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem(), true
	}
	return t, false
}

// fields lists a struct's fields as encoding/json writes them. All are optional if the struct is
// embedded by a pointer.
func (l *jsonLister) fields(path string, t types.Type, optional bool) {
	t, _ = pointee(t)
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || slices.Contains(l.open, t) {
		return
	}
	l.open = append(l.open, t)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	for i := range fields.NumFields() {
		field := fields.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		inner, isPointer := pointee(field.Type())
		_, isStruct := inner.Underlying().(*types.Struct)
		if field.Embedded() && name == "" && isStruct {
			l.fields(path, inner, optional || isPointer)
			continue
		} else if name == "-" || !field.Exported() {
			continue
		}
		at, omitted := path+"."+cmp.Or(name, field.Name()), strings.Contains(options, "omit")
		kind := l.value(at, inner)
		if isPointer && !omitted {
			kind += " or null"
		}
		if omitted || optional {
			kind += ", optional"
		}
		l.lines = append(l.lines, at+" "+kind)
	}
}

// value returns the kind of JSON that t gives, and lists the fields inside it.
func (l *jsonLister) value(path string, t types.Type) string {
	t, _ = pointee(t)
	if methods := types.NewMethodSet(types.NewPointer(t)); methods.Lookup(nil, "MarshalJSON") != nil {
		if row := methods.Lookup(nil, "Row"); row != nil { // a compact type that writes the struct of its Row method
			signature, _ := row.Type().(*types.Signature)
			return l.value(path, signature.Results().At(0).Type())
		}
		return "as " + types.TypeString(types.Unalias(t), (*types.Package).Name) + " writes it"
	} else if methods.Lookup(nil, "MarshalText") != nil {
		return "string"
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		l.fields(path, t, false)
		return "object"
	case *types.Map:
		return "object of " + l.value(path+".*", u.Elem())
	case interface{ Elem() types.Type }:
		if types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte])) {
			return "base64 string"
		}
		return "array of " + l.value(path+"[]", u.Elem())
	case *types.Basic:
		if u.Info()&types.IsInteger != 0 {
			return "integer"
		} else if u.Info()&types.IsFloat != 0 {
			return "number"
		}
	}
	return t.Underlying().String()
}

var codeConstant = regexp.MustCompile(`(?:\w +(?:facts\.)?Code += |\.declare\()"([a-z0-9-]+)"`)

// FindingCodes lists the codes that the module's source declares.
func (m *Module) FindingCodes() (lines []string, err error) {
	for path, p := range m.Packages {
		if !m.Owns(path) {
			continue
		}
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			if err != nil {
				return nil, err
			}
			for _, match := range codeConstant.FindAllSubmatch(source, -1) {
				lines = append(lines, "finding code "+string(match[1]))
			}
		}
	}
	return Sorted(lines), nil
}
