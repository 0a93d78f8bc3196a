package proxy

import (
	"cmp"
	"go/token"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"steady.local/steady/internal/provider/catalog/release"
)

// messagesOf returns an empty request and reply of a method of the protocol. terraform-plugin-go
// does not export their types, but it registers them.
func messagesOf(method string) (request, reply proto.Message) {
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName("tfplugin5.Provider." + method))
	input, _ := protoregistry.GlobalTypes.FindMessageByName(found.(protoreflect.MethodDescriptor).Input().FullName())
	output, _ := protoregistry.GlobalTypes.FindMessageByName(found.(protoreflect.MethodDescriptor).Output().FullName())
	return input.New().Interface(), output.New().Interface()
}

// steadysPart returns a reply of schemas as JSON, without the thousand types that Steady does not have.
func steadysPart(method string, encoded []byte) ([]byte, error) {
	_, reply := messagesOf(method)
	err := proto.Unmarshal(encoded, reply)
	for field, content := range reply.ProtoReflect().Range {
		if field.IsMap() {
			for name := range content.Map().Range {
				if release.Named(name.String()) == nil {
					content.Map().Clear(name)
				}
			}
		}
	}
	text, jsonErr := protojson.Marshal(reply)
	return text, cmp.Or(err, jsonErr)
}

// convert copies between one of tfprotov5's structs and the protobuf message of the same shape.
func convert(to, from reflect.Value) {
	switch {
	case !from.IsValid() || from.IsZero():
	case from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	case to.Type() == reflect.TypeFor[*tftypes.AttributePath]():
		to.Set(reflect.ValueOf(attributePath(from.Elem().FieldByName("Steps"))))
	case to.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		convert(to.Elem(), from.Elem())
	case to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			convert(to.Index(i), from.Index(i))
		}
	default:
		for field, member := range to.Fields() {
			convert(member, from.FieldByNameFunc(func(name string) bool { return isSameField(field.Name, name) }))
		}
	}
}

// isSameField matches exported names such as ID and Id. One field has a prefix in tfprotov5 alone.
func isSameField(a, b string) bool {
	return token.IsExported(a) && token.IsExported(b) && strings.EqualFold(strings.TrimPrefix(a, "UnsafeToUse"), b)
}

func attributePath(steps reflect.Value) *tftypes.AttributePath {
	path := tftypes.NewAttributePath()
	for _, step := range steps.Seq2() {
		for field, selector := range step.Interface().(proto.Message).ProtoReflect().Range {
			switch field.Name() {
			case "attribute_name":
				path = path.WithAttributeName(selector.String())
			case "element_key_string":
				path = path.WithElementKeyString(selector.String())
			default:
				path = path.WithElementKeyInt(int(selector.Int()))
			}
		}
	}
	return path
}
