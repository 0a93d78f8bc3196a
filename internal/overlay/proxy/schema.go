package proxy

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/overlay/route"
	"steady.local/steady/internal/provider/catalog/release"
)

// schemaCalls take no arguments, and an incumbent always answers them alike.
var schemaCalls = []string{"GetSchema", "GetResourceIdentitySchemas", "GetMetadata", "GetFunctions"}

// schema returns the encoded reply to one of schemaCalls. An engine asks only the first process of a
// run, so that one saves Steady's part for the others.
func (p *proxy) schema(ctx context.Context, method string) ([]byte, error) {
	encoded, found := p.cache.get(method)
	if !found {
		_, reply := messagesOf(method)
		err := p.incumbent.invoke(ctx, method, &emptypb.Empty{}, reply)
		if err != nil {
			return nil, err
		}
		dropDescriptions(reply.ProtoReflect())
		if encoded, err = proto.Marshal(reply); err != nil {
			return nil, err
		}
		if m := reply.ProtoReflect(); !m.Has(m.Descriptor().Fields().ByName("diagnostics")) {
			p.cache.put(method, encoded)
		}
	}
	text, err := steadysPart(method, encoded)
	return encoded, cmp.Or(err, maybe.WriteFile(filepath.Join(p.home, method), text, 0o600))
}

func (p *proxy) savedSchema() (route.Schema, error) {
	schemas, err := os.ReadFile(filepath.Join(p.home, schemaCalls[0]))
	identities, _ := os.ReadFile(filepath.Join(p.home, schemaCalls[1])) // An engine that did not ask for them expects none.
	schema, parseErr := route.ParseSchema(schemas, identities)
	return schema, cmp.Or(err, parseErr)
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
	for len(encoded) > 0 {
		number, _, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		field := reply.ProtoReflect().Descriptor().Fields().ByNumber(number)
		if field != nil && field.Name() != "data_source_schemas" && (!field.IsMap() || release.Named(keyOf(encoded)) != nil) {
			kept = append(kept, encoded[:size]...)
		}
		encoded = encoded[size:]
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
