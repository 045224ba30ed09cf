package compat

import (
	"fmt"
	"go/types"
	"strings"
)

// API lists the exported names of the public packages with their types, and constants' values. An
// internal type that they expose is listed too, since importers can use its members.
func (m *Module) API() ([]string, error) {
	l := apiLister{module: m, seen: map[*types.TypeName]bool{}}
	for path := range m.Packages {
		if !m.isPublic(path) {
			continue
		}
		p, err := m.Import(path)
		if err != nil {
			return nil, err
		}
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				l.object(object)
			}
		}
	}
	return Sorted(l.lines), nil
}

type apiLister struct {
	module *Module
	seen   map[*types.TypeName]bool
	lines  []string
}

func (l *apiLister) add(of types.Object, format string, args ...any) {
	name := strings.TrimPrefix(of.Pkg().Path(), l.module.Path+"/") + "." + of.Name()
	l.lines = append(l.lines, name+" "+fmt.Sprintf(format, args...))
}

func (l *apiLister) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		l.add(object, "const %s = %s", l.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		l.add(object, "var %s", l.spell(object.Type()))
	case *types.Func:
		l.add(object, "%s", l.spell(object.Type()))
	case *types.TypeName:
		if object.IsAlias() {
			l.add(object, "type = %s", l.spell(types.Unalias(object.Type())))
		} else {
			l.namedType(object)
		}
	}
}

func (l *apiLister) namedType(name *types.TypeName) {
	if l.seen[name] || name.Pkg() == nil || !l.module.Owns(name.Pkg().Path()) {
		return
	}
	l.seen[name] = true
	t := name.Type()
	if fields, ok := t.Underlying().(*types.Struct); ok {
		l.structType(name, fields)
	} else {
		// An interface stays on one line, since a method more breaks those who implement it.
		l.add(name, "type %s", l.spell(t.Underlying()))
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f := method.Obj(); f.Exported() {
			l.add(name, "method %s %s", f.Name(), l.spell(f.Type()))
			if onValue.Lookup(f.Pkg(), f.Name()) != nil {
				l.add(name, "method %s on a value", f.Name())
			}
		}
	}
}

func (l *apiLister) structType(name *types.TypeName, fields *types.Struct) {
	if l.add(name, "type struct"); types.Comparable(fields) {
		l.add(name, "is comparable")
	}
	for field := range fields.Fields() {
		if field.Embedded() {
			l.add(name, "embeds %s", l.spell(field.Type()))
		} else if field.Exported() {
			l.add(name, "field %s %s", field.Name(), l.spell(field.Type()))
		}
	}
}

// spell writes a type without the names of parameters, which callers do not depend on.
func (l *apiLister) spell(t types.Type) string {
	return types.TypeString(l.bare(t), (*types.Package).Name)
}

// bare drops the names of parameters, and lists the named types that it meets.
func (l *apiLister) bare(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Signature:
		bare := types.NewSignatureType(nil, nil, nil, l.bareTuple(t.Params()), l.bareTuple(t.Results()), t.Variadic())
		if t.TypeParams().Len() == 0 {
			return bare
		}
	case *types.Alias:
		l.bare(types.Unalias(t))
	case *types.Named:
		l.namedType(t.Obj())
		for argument := range t.TypeArgs().Types() {
			l.bare(argument)
		}
	case *types.Map:
		return types.NewMap(l.bare(t.Key()), l.bare(t.Elem()))
	case interface{ Elem() types.Type }:
		l.bare(t.Elem())
	}
	return t
}

func (l *apiLister) bareTuple(tuple *types.Tuple) *types.Tuple {
	var unnamed []*types.Var
	for v := range tuple.Variables() {
		unnamed = append(unnamed, types.NewParam(0, nil, "", l.bare(v.Type())))
	}
	return types.NewTuple(unnamed...)
}
