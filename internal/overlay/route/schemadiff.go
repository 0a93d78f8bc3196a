package route

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"steady.local/steady/internal/core/schema"
)

// schemaDiff is how an object in the installed schema differs from Steady's. It is nil where they are
// alike, so that only the parts of a value that differ are ever decoded.
//
// Steady reads any such object as it is: it passes over members that it lacks. So the work is to
// notice values in those members, and to put Steady's answers into the installed shape.
type schemaDiff struct {
	// missing members are Steady's alone, and extra ones the incumbent's alone.
	missing []string
	extra   members
	// incompatible members are in both, but mean something else to the incumbent.
	incompatible []string
	nested       map[string]*schemaDiff
}

var (
	null      = msgpack.RawMessage{msgpcode.Nil}
	emptyList = msgpack.RawMessage{msgpcode.FixedArrayLow}
	no        = msgpack.RawMessage{msgpcode.False}
	zeros     = []msgpack.RawMessage{null, emptyList, no, {msgpcode.FixedMapLow}, {msgpcode.FixedStrLow}, {0}}
)

// newSchemaDiff fails for a difference that would affect every resource of the type.
func newSchemaDiff(fields schema.Fields, installed members, prefix string) (*schemaDiff, error) {
	diff := &schemaDiff{extra: members{}, nested: map[string]*schemaDiff{}}
	for _, f := range fields {
		if _, has := installed[f.Name]; !has {
			diff.missing = append(diff.missing, f.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		m, f := installed[name], fields.Named(name)
		switch {
		case f == nil && m.Computed:
			return nil, fmt.Errorf("it computes %s, which Steady does not have", prefix+name)
		case f == nil:
			diff.extra[name] = m
		case m.Form == schema.Int && f.Type == schema.String:
			// Steady and the engine each take digits in either form.
		case m.Form != formOf(f):
			return nil, fmt.Errorf("its %s is of another type than Steady's", prefix+name)
		case m.Form == schema.Block || m.Form == schema.Blocks:
			inner, err := newSchemaDiff(f.Fields, m.Members, prefix+name+".")
			if err != nil {
				return nil, err
			}
			if inner != nil {
				diff.nested[name] = inner
			}
		}
	}
	if len(diff.missing)+len(diff.extra)+len(diff.nested) == 0 {
		return nil, nil
	}
	return diff, nil
}

func formOf(f *schema.Field) schema.Type {
	if f.Type == schema.Block && !f.Bare {
		return schema.Blocks // It is a list of one.
	}
	if f.Type == schema.Fraction {
		return schema.Int // The protocol has one type of number.
	}
	return f.Type
}

// hasExtras reports whether a value could hold anything that Steady would not serve.
func (diff *schemaDiff) hasExtras() bool {
	return diff != nil && (len(diff.extra)+len(diff.incompatible) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(diff.nested)), (*schemaDiff).hasExtras))
}

// unsupported names a member that holds something and that Steady would not serve, or returns "".
func (diff *schemaDiff) unsupported(raw msgpack.RawMessage, isEmpty func(msgpack.RawMessage) bool) string {
	if !diff.hasExtras() {
		return ""
	}
	for _, item := range asList(raw) {
		if name := diff.unsupported(item, isEmpty); name != "" {
			return name
		}
	}
	object := asObject(raw)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if _, isExtra := diff.extra[name]; (isExtra || slices.Contains(diff.incompatible, name)) && !isEmpty(object[name]) {
			return name
		}
		if inner := diff.nested[name].unsupported(object[name], isEmpty); inner != "" {
			return name + "." + inner
		}
	}
	return ""
}

// isUnset reports whether a configuration leaves a member out. False counts as set, since it may override a default.
func isUnset(raw msgpack.RawMessage) bool {
	return len(raw) == 0 || bytes.Equal(raw, null) || bytes.Equal(raw, emptyList)
}

// isZero reports whether a state holds nothing in a member. The incumbent writes zeros for what is not set.
func isZero(raw msgpack.RawMessage) bool {
	return len(raw) == 0 || slices.ContainsFunc(zeros, func(zero msgpack.RawMessage) bool { return bytes.Equal(raw, zero) })
}

// toInstalled puts one of Steady's answers into the installed shape. A member that Steady lacks is copied
// from the model, the value that the engine sent, so that null against zero never shows as a change.
func (diff *schemaDiff) toInstalled(answer, model *tfprotov5.DynamicValue) *tfprotov5.DynamicValue {
	if diff == nil || answer == nil {
		return answer
	}
	return &tfprotov5.DynamicValue{MsgPack: diff.reshape(answer.MsgPack, rawOf(model))}
}

func (diff *schemaDiff) reshape(raw, model msgpack.RawMessage) msgpack.RawMessage {
	if items := asList(raw); items != nil {
		models := append(asList(model), make([]msgpack.RawMessage, len(items))...)
		for i, item := range items {
			items[i] = diff.reshape(item, models[i])
		}
		return encode(items)
	}
	object, models := asObject(raw), asObject(model)
	if object == nil {
		return raw
	}
	for _, name := range diff.missing {
		delete(object, name)
	}
	for name, m := range diff.extra {
		switch object[name] = models[name]; {
		case len(object[name]) > 0:
		case m.Block && m.Form == schema.Blocks:
			object[name] = emptyList
		default:
			object[name] = null
		}
	}
	for name, inner := range diff.nested {
		object[name] = inner.reshape(object[name], models[name])
	}
	return encode(object)
}

// withFalse returns an object in which a flag that was unset is false.
func withFalse(dynamic *tfprotov5.DynamicValue, flag string) *tfprotov5.DynamicValue {
	object := asObject(rawOf(dynamic))
	if object == nil || !isUnset(object[flag]) {
		return dynamic
	}
	object[flag] = no
	return &tfprotov5.DynamicValue{MsgPack: encode(object)}
}

func rawOf(dynamic *tfprotov5.DynamicValue) msgpack.RawMessage {
	if dynamic == nil {
		return nil
	}
	return dynamic.MsgPack
}

// asList and asObject return nil for a value of any other kind, null and unknown among them.
func asList(raw msgpack.RawMessage) []msgpack.RawMessage {
	var items []msgpack.RawMessage
	if msgpack.Unmarshal(raw, &items) != nil {
		return nil
	}
	for i, item := range items {
		items[i] = orNull(item)
	}
	return items
}

func asObject(raw msgpack.RawMessage) map[string]msgpack.RawMessage {
	var object map[string]msgpack.RawMessage
	// The library would read on into an extension, which is what an unknown is.
	if len(raw) == 0 || msgpcode.IsExt(raw[0]) || msgpack.Unmarshal(raw, &object) != nil {
		return nil
	}
	for name, content := range object {
		object[name] = orNull(content)
	}
	return object
}

// orNull restores a null, which the library decodes to no bytes at all.
func orNull(raw msgpack.RawMessage) msgpack.RawMessage {
	if len(raw) == 0 {
		return null
	}
	return raw
}

func encode[T []msgpack.RawMessage | map[string]msgpack.RawMessage](parts T) msgpack.RawMessage {
	raw, _ := msgpack.Marshal(parts) // Joining encoded parts cannot fail.
	return raw
}
