package route

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Schema is what the router needs of the incumbent's schema.
type Schema struct {
	Settings members
	Types    map[string]typeSchema
}

type typeSchema struct {
	Version int64
	Members members
	// Identity has the sorted attribute names of the resource identity.
	Identity []string
}

type members map[string]member

// form is how a member is laid out in MessagePack, where lists and sets look alike.
type form uint8

const (
	otherForm form = iota
	textForm
	numberForm
	flagForm
	textsForm
	textMapForm
	objectForm
	objectsForm
)

// member is an attribute or a nested block.
type member struct {
	Form            form
	Block, Computed bool
	Members         members
}

// block is the protocol's Schema.Block.
type block struct {
	Attributes []struct {
		Name     string
		Type     []byte
		Computed bool
	}
	BlockTypes []struct {
		TypeName, Nesting string
		Block             block
	}
}

// ParseSchema reads the incumbent's replies to GetSchema and GetResourceIdentitySchemas, in
// protobuf's JSON form. The second may be empty.
func ParseSchema(schemas, identities []byte) (Schema, error) {
	var replies struct {
		Provider        struct{ Block block }
		ResourceSchemas map[string]struct {
			Version int64 `json:",string"`
			Block   block
		}
		IdentitySchemas map[string]struct{ IdentityAttributes []struct{ Name string } }
	}
	err := json.Unmarshal(schemas, &replies)
	if err == nil && len(identities) > 0 {
		err = json.Unmarshal(identities, &replies)
	}
	s := Schema{Settings: replies.Provider.Block.members(), Types: map[string]typeSchema{}}
	for name, resource := range replies.ResourceSchemas {
		var identity []string
		for _, attribute := range replies.IdentitySchemas[name].IdentityAttributes {
			identity = append(identity, attribute.Name)
		}
		slices.Sort(identity)
		s.Types[name] = typeSchema{resource.Version, resource.Block.members(), identity}
	}
	return s, err
}

func (b block) members() members {
	found := members{}
	for _, attribute := range b.Attributes {
		var m member
		if t, err := ctyjson.UnmarshalType(attribute.Type); err == nil {
			m = memberOf(t)
		}
		m.Computed = attribute.Computed
		found[attribute.Name] = m
	}
	for _, nested := range b.BlockTypes {
		nesting := map[string]form{"SINGLE": objectForm, "LIST": objectsForm, "SET": objectsForm}[nested.Nesting]
		found[nested.TypeName] = member{Form: nesting, Block: true, Members: nested.Block.members()}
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
