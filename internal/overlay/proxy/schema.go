package proxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/renameio/v2/maybe"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/overlay/route"
	"steady.local/steady/internal/overlay/settle"
	"steady.local/steady/internal/provider/catalog/release"
)

// schemaCalls take no arguments, and an incumbent always answers them alike.
var schemaCalls = []string{"GetSchema", "GetResourceIdentitySchemas", "GetMetadata", "GetFunctions"}

// schema returns the encoded reply to one of schemaCalls. An engine asks only the first process of a
// run, so that one saves Steady's part for the others.
func (p *proxy) schema(ctx context.Context, method string) ([]byte, error) {
	encoded, err := p.cachedReply(ctx, method)
	if err != nil {
		return nil, err
	}
	if method == "GetSchema" {
		encoded = append(steadysLists(), encoded...) // Of two entries with one key, the later counts.
	}
	text, err := steadysPart(method, encoded)
	return encoded, cmp.Or(err, maybe.WriteFile(filepath.Join(p.home, method), text, 0o600))
}

func (p *proxy) cachedReply(ctx context.Context, method string) ([]byte, error) {
	if encoded, found := p.cache.Get(method); found {
		return encoded, nil
	}
	_, reply := messagesOf(method)
	if err := p.incumbent.invoke(ctx, method, &emptypb.Empty{}, reply); err != nil {
		return nil, err
	}
	dropDescriptions(reply.ProtoReflect())
	encoded, err := proto.Marshal(reply)
	if m := reply.ProtoReflect(); err == nil && !m.Has(m.Descriptor().Fields().ByName("diagnostics")) {
		p.cache.Put(method, encoded)
	}
	return encoded, err
}

// typeSchemas returns a look-up of any resource type's schema, which is nil if it cannot be had. A
// run needs few of the thousand, so each is decoded at its first use.
func (p *proxy) typeSchemas() func(typeName string) *settle.Node {
	index := sync.OnceValue(func() map[string]func() *settle.Node {
		types := map[string]func() *settle.Node{}
		encoded, _ := p.cachedReply(context.Background(), schemaCalls[0])
		for field, entry := range fieldsOf(schemaCalls[0], encoded) {
			if field.Name() == "resource_schemas" {
				types[keyOf(entry)] = sync.OnceValue(func() *settle.Node { return parseTypeSchema(field, entry) })
			}
		}
		return types
	})
	return func(typeName string) *settle.Node {
		if parse := index()[typeName]; parse != nil {
			return parse()
		}
		return nil
	}
}

func parseTypeSchema(field protoreflect.FieldDescriptor, entry []byte) *settle.Node {
	_, reply := messagesOf(schemaCalls[0])
	if proto.Unmarshal(entry, reply) != nil {
		return nil
	}
	text, err := protojson.Marshal(reply.ProtoReflect().Get(field).Map().Get(protoreflect.ValueOfString(keyOf(entry)).MapKey()).Message().Interface())
	schema, parseErr := settle.ParseSchema(text)
	if err != nil || parseErr != nil {
		return nil
	}
	return schema
}

// fieldsOf yields each field of an encoded reply, undecoded. A map has one field for each entry.
func fieldsOf(method string, encoded []byte) iter.Seq2[protoreflect.FieldDescriptor, []byte] {
	_, reply := messagesOf(method)
	return func(yield func(protoreflect.FieldDescriptor, []byte) bool) {
		for number, _, size := protowire.ConsumeField(encoded); size > 0; number, _, size = protowire.ConsumeField(encoded) {
			if field := reply.ProtoReflect().Descriptor().Fields().ByNumber(number); field != nil && !yield(field, encoded[:size]) {
				return
			}
			encoded = encoded[size:]
		}
	}
}

func (p *proxy) savedSchema() (route.Schema, error) {
	schemas, err := os.ReadFile(filepath.Join(p.home, schemaCalls[0]))
	identities, _ := os.ReadFile(filepath.Join(p.home, schemaCalls[1])) // An engine that did not ask for them expects none.
	schema, parseErr := route.ParseSchema(schemas, identities)
	return schema, cmp.Or(err, parseErr)
}

// steadysLists returns an encoded schema that has only Steady's list resources, of which the incumbent lacks some.
func steadysLists() []byte {
	var lists value.Value
	stringType := value.String(base64.StdEncoding.EncodeToString([]byte(`"string"`)))
	for _, t := range release.Types() {
		if !t.IsListed() {
			continue
		}
		var attributes []value.Value
		for _, f := range release.ListArguments(t) {
			attributes = append(attributes, value.Object(value.Members{"name": value.String(f.Name), "type": stringType, "optional": value.Bool(true)}))
		}
		lists = lists.Set(value.List(attributes...), "listResourceSchemas", t.Name, "block", "attributes")
	}
	_, reply := messagesOf("GetSchema")
	_ = protojson.Unmarshal([]byte(lists.String()), reply) // It has the message's form.
	encoded, _ := proto.Marshal(reply)
	return encoded
}

// dropDescriptions takes out most of a schema's bytes. None of the commands that run through the overlay shows them.
func dropDescriptions(message protoreflect.Message) {
	for field, content := range message.Range {
		switch {
		case strings.HasPrefix(string(field.Name()), "description"):
			message.Clear(field)
		case field.IsMap() && field.MapValue().Message() != nil:
			for _, entry := range content.Map().Range {
				dropDescriptions(entry.Message())
			}
		case field.IsList() && field.Message() != nil:
			for i := range content.List().Len() {
				dropDescriptions(content.List().Get(i).Message())
			}
		case field.Message() != nil && !field.IsMap():
			dropDescriptions(content.Message())
		}
	}
}

// steadysPart returns a reply as JSON, without the thousand types that Steady does not have. It skips those undecoded.
func steadysPart(method string, encoded []byte) ([]byte, error) {
	_, reply := messagesOf(method)
	var kept []byte
	for field, part := range fieldsOf(method, encoded) {
		if field.Name() != "data_source_schemas" && (!field.IsMap() || release.Named(keyOf(part)) != nil) {
			kept = append(kept, part...)
		}
	}
	err := proto.Unmarshal(kept, reply)
	text, jsonErr := protojson.Marshal(reply)
	return text, cmp.Or(err, jsonErr)
}

// keyOf returns the key of an encoded entry of a map. The entry is a message whose first field is the key.
func keyOf(field []byte) string {
	for range 2 {
		_, _, tag := protowire.ConsumeTag(field)
		field, _ = protowire.ConsumeBytes(field[max(tag, 0):])
	}
	return string(field)
}
