package schema

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/linker"
	"github.com/twmb/avro"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

func (r *Registry) compileProtobuf(d *definition) (decoder, error) {
	const root = "kseg-root.proto"
	sources := map[string]*definition{root: d}
	err := r.withReferences(d, map[reference]bool{}, func(name string, other *definition) error {
		sources[name] = other
		return nil
	})
	if err != nil {
		return nil, err
	}
	find := func(name string) (protocompile.SearchResult, error) { return r.findImport(sources[name], name) }
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(find))}
	files, err := compiler.Compile(context.Background(), root)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), root+":", "line "))
	}
	return protobufFile{files[0], linker.ResolverFromFile(files[0])}.decode, nil
}

// findImport takes an import from a reference, a file, or those that every registry knows.
func (r *Registry) findImport(d *definition, name string) (protocompile.SearchResult, error) {
	for _, file := range r.files {
		if d == nil && strings.HasSuffix("/"+file.file, "/"+name) {
			d = file
		}
	}
	if d == nil {
		if text, ok := confluentImports[name]; ok {
			return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
		}
		if known, err := protoregistry.GlobalFiles.FindFileByPath(name); err == nil && strings.HasPrefix(name, "google/type/") {
			return protocompile.SearchResult{Desc: known}, nil
		}
		return protocompile.SearchResult{}, fmt.Errorf("import %s: %w", name, fs.ErrNotExist)
	}
	// Some clients register a compiled file in base64, which no text of a schema can be.
	if compiled, err := base64.StdEncoding.DecodeString(d.Schema); err == nil {
		file := new(descriptorpb.FileDescriptorProto)
		err := proto.Unmarshal(compiled, file)
		file.Name = &name
		nameForJSON(file.GetMessageType())
		return protocompile.SearchResult{Proto: file}, err
	}
	return protocompile.SearchResult{Source: strings.NewReader(d.Schema)}, nil
}

// nameForJSON gives the fields the names that the compiler requires, and that Python's client leaves out.
func nameForJSON(messages []*descriptorpb.DescriptorProto) {
	for _, message := range messages {
		for _, field := range message.GetField() {
			if field.JsonName == nil {
				field.JsonName = field.Name
			}
		}
		nameForJSON(message.GetNestedType())
	}
}

type protobufFile struct {
	file  protoreflect.FileDescriptor
	types linker.Resolver
}

func (f protobufFile) decode(dst []byte, e Encoded, guess bool) ([]byte, error) {
	indexes, payload := []byte{0}, e.payload
	if e.indexes != nil {
		indexes = e.indexes
	} else if e.Named() {
		indexes = payload
	}
	kind, rest, err := f.message(indexes)
	if err != nil {
		return dst, err
	} else if e.Named() && e.indexes == nil {
		payload = rest
	}
	message := dynamicpb.NewMessage(kind)
	const deepest = 100 // as in Java
	if err := (proto.UnmarshalOptions{Resolver: f.types, RecursionLimit: deepest}).Unmarshal(payload, message); err != nil {
		return dst, errors.New("it is not a valid " + string(kind.Name()))
	}
	err = protorange.Options{Resolver: f.types}.Range(message, func(v protopath.Values) error {
		m, ok := v.Index(-1).Value.Interface().(protoreflect.Message)
		if ok && guess && len(m.GetUnknown()) > 0 {
			return errors.New("it has fields that the schema lacks")
		} else if ok {
			writeOutDecimal(m)
		}
		return nil
	}, nil)
	if err != nil {
		return dst, err
	}
	document, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true, Resolver: f.types}.Marshal(message)
	if err != nil {
		return dst, err
	}
	return appendCompact(dst, document)
}

// message follows the indexes that lead to a nested message: their count, and then each. A count of
// 0 stands for the file's first message.
func (f protobufFile) message(indexes []byte) (kind protoreflect.MessageDescriptor, rest []byte, err error) {
	count, n := binary.Varint(indexes)
	if n <= 0 || count < 0 {
		return nil, nil, errors.New("its message indexes are damaged")
	}
	rest, among := indexes[n:], f.file.Messages()
	for range max(count, 1) {
		var index int64
		if count > 0 {
			if index, n = binary.Varint(rest); n <= 0 {
				return nil, nil, errors.New("its message indexes are cut off")
			}
			rest = rest[n:]
		}
		if kind = declared(among, index); kind == nil {
			return nil, nil, errors.New("its message indexes name no message")
		}
		among = kind.Messages()
	}
	return kind, rest, nil
}

// declared counts only the messages in the schema's text, and not those that stand for maps.
func declared(messages protoreflect.MessageDescriptors, index int64) protoreflect.MessageDescriptor {
	for i := range messages.Len() {
		if m := messages.Get(i); !m.IsMapEntry() {
			if index--; index == -1 {
				return m
			}
		}
	}
	return nil
}

func writeOutDecimal(m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	if m.Descriptor().FullName() != "confluent.type.Decimal" || fields.ByNumber(decimalTextField) == nil {
		return
	}
	const mostDigits = 1000
	unscaled, scale := m.Get(fields.ByName("value")).Bytes(), int(m.Get(fields.ByName("scale")).Int())
	if len(unscaled) <= mostDigits && scale >= -mostDigits && scale <= mostDigits {
		text := avro.RatFromBytes(unscaled, scale).FloatString(max(scale, 0))
		m.Set(fields.ByNumber(decimalTextField), protoreflect.ValueOfString(text))
	}
}
