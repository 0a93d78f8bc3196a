package overlay

import (
	"iter"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"

	"steady.local/steady/internal/provider/catalog/release"
)

// The incumbent's schema is megabytes long. This file picks Steady's types out of its encoded
// form, by the field numbers of tfplugin5.proto, and steps over the rest.

// schema is what the overlay needs of the incumbent's.
type installedSchema struct {
	Settings members
	Types    map[string]typeSchema
}

type typeSchema struct {
	Version int64
	Members members
}

type members map[string]member

// form is how a member is laid out in MessagePack, where lists and sets look alike.
type form string

const (
	textForm    form = "text"
	numberForm  form = "number"
	flagForm    form = "flag"
	textsForm   form = "texts"
	textMapForm form = "map"
	objectForm  form = "object"
	objectsForm form = "objects"
	otherForm   form = "other"
)

// member is an attribute or a nested block.
type member struct {
	Form     form
	Block    bool    `json:",omitempty"`
	Computed bool    `json:",omitempty"`
	Members  members `json:",omitempty"`
}

// identities has the sorted attribute names of each type's resource identity.
type identities map[string][]string

// message is an encoded protocol buffer.
type message []byte

// all yields each value of a field: a nested message or text as it is, and a number still encoded.
func (m message) all(field protowire.Number) iter.Seq[message] {
	return func(yield func(message) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			content := rest[protowire.SizeTag(number):length]
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(content)
			}
			if rest = rest[length:]; number == field && !yield(content) {
				return
			}
		}
	}
}

func (m message) first(field protowire.Number) message {
	for content := range m.all(field) {
		return content
	}
	return nil
}

func (m message) number(field protowire.Number) int64 {
	n, _ := protowire.ConsumeVarint(m.first(field))
	return int64(n)
}

// ofSteadysTypes yields the entries of a map field that are keyed by one of Steady's types.
func (m message) ofSteadysTypes(field protowire.Number) iter.Seq2[string, message] {
	const key, content = 1, 2
	return func(yield func(string, message) bool) {
		for entry := range m.all(field) {
			if name := string(entry.first(key)); release.Named(name) != nil && !yield(name, entry.first(content)) {
				return
			}
		}
	}
}

func readSchema(response message) installedSchema {
	const provider, resources, version, block = 1, 2, 1, 2
	s := installedSchema{Settings: readBlock(response.first(provider).first(block)), Types: map[string]typeSchema{}}
	for name, resource := range response.ofSteadysTypes(resources) {
		s.Types[name] = typeSchema{Version: resource.number(version), Members: readBlock(resource.first(block))}
	}
	return s
}

func readBlock(block message) members {
	const (
		attributes, blocks            = 2, 3
		name, ofType, computed        = 1, 2, 6
		body, nesting                 = 2, 3
		asSingle, asList, asSet int64 = 1, 2, 3
	)
	found := members{}
	for attribute := range block.all(attributes) {
		m := member{Form: otherForm}
		if t, err := ctyjson.UnmarshalType(attribute.first(ofType)); err == nil {
			m = memberOf(t)
		}
		m.Computed = attribute.number(computed) != 0
		found[string(attribute.first(name))] = m
	}
	for nested := range block.all(blocks) {
		m := member{Form: otherForm, Block: true, Members: readBlock(nested.first(body))}
		switch nested.number(nesting) {
		case asSingle:
			m.Form = objectForm
		case asList, asSet:
			m.Form = objectsForm
		}
		found[string(nested.first(name))] = m
	}
	return found
}

func memberOf(t cty.Type) member {
	isList := t.IsListType() || t.IsSetType()
	switch {
	case t == cty.String:
		return member{Form: textForm}
	case t == cty.Number:
		return member{Form: numberForm}
	case t == cty.Bool:
		return member{Form: flagForm}
	case t.Equals(cty.Map(cty.String)):
		return member{Form: textMapForm}
	case isList && t.ElementType() == cty.String:
		return member{Form: textsForm}
	case isList && t.ElementType().IsObjectType():
		m := member{Form: objectsForm, Members: members{}}
		for name, inner := range t.ElementType().AttributeTypes() {
			output := memberOf(inner)
			output.Computed = true // The incumbent has attributes of objects only for outputs.
			m.Members[name] = output
		}
		return m
	}
	return member{Form: otherForm}
}

func readIdentities(response message) identities {
	const schemas, attributes, name = 1, 2, 1
	found := identities{}
	for typeName, identity := range response.ofSteadysTypes(schemas) {
		for attribute := range identity.all(attributes) {
			found[typeName] = append(found[typeName], string(attribute.first(name)))
		}
		slices.Sort(found[typeName])
	}
	return found
}
