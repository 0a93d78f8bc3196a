package route

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"steady.local/steady/internal/core/schema"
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
	Identity        []string
	IdentityVersion int64
	// ListArguments are those of the type's list resource.
	ListArguments members
}

type members map[string]member

// member is an attribute or a nested block.
type member struct {
	// Form is the layout in MessagePack, where lists and sets look alike. A Block is a bare object.
	Form            schema.Type
	Block, Computed bool
	Members         members
}

// has is the installed schema as a release.Filter.
func (m members) has(path schema.Path) (exists, computed bool) {
	found := member{Members: m}
	for _, step := range path {
		found, exists = found.Members[step.Field.Name]
	}
	return exists, found.Computed
}

// otherForm is one that no field of Steady's has.
const otherForm = ^schema.Type(0)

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
		ListResourceSchemas map[string]struct{ Block block }
		IdentitySchemas     map[string]struct {
			Version            int64 `json:",string"`
			IdentityAttributes []struct{ Name string }
		}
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
		s.Types[name] = typeSchema{
			Version: resource.Version, Members: resource.Block.members(), Identity: identity, IdentityVersion: replies.IdentitySchemas[name].Version,
			ListArguments: replies.ListResourceSchemas[name].Block.members(),
		}
	}
	return s, err
}

func (b block) members() members {
	found := members{}
	for _, attribute := range b.Attributes {
		t, _ := ctyjson.UnmarshalType(attribute.Type) // The engine has read the same bytes.
		found[attribute.Name] = memberOf(t, attribute.Computed)
	}
	for _, nested := range b.BlockTypes {
		form := cmp.Or(map[string]schema.Type{"SINGLE": schema.Block, "LIST": schema.Blocks, "SET": schema.Blocks}[nested.Nesting], otherForm)
		found[nested.TypeName] = member{Form: form, Block: true, Members: nested.Block.members()}
	}
	return found
}

var forms = map[cty.Type]schema.Type{
	cty.String: schema.String, cty.Number: schema.Int, cty.Bool: schema.Bool,
	cty.Map(cty.String): schema.Map, cty.List(cty.String): schema.Strings, cty.Set(cty.String): schema.Strings,
}

func memberOf(t cty.Type, computed bool) member {
	m := member{Form: otherForm, Computed: computed, Members: members{}}
	for known, form := range forms {
		if known.Equals(t) {
			m.Form = form
		}
	}
	if (t.IsListType() || t.IsSetType()) && t.ElementType().IsObjectType() {
		m.Form = schema.Blocks
		for name, inner := range t.ElementType().AttributeTypes() {
			m.Members[name] = memberOf(inner, true) // The incumbent has attributes of objects only for outputs.
		}
	}
	return m
}
