package adopt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/engine/tfmodule"
)

// block is a block in either syntax. Only one in the native syntax can be edited.
type block struct {
	*hcl.Block
	file   *file
	syntax *hclsyntax.Block
}

// blocks returns a body's blocks of one type.
func (f *file) blocks(body hcl.Body, kind string, labels ...string) []*block {
	var found []*block
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, b := range native.Blocks {
			if b.Type == kind && len(b.Labels) == len(labels) {
				found = append(found, &block{b.AsHCLBlock(), f, b})
			}
		}
		return found
	}
	for _, b := range tfmodule.Blocks(body, kind, labels...) {
		found = append(found, &block{Block: b, file: f})
	}
	return found
}

// String returns the block's address, as plans spell it.
func (b *block) String() string {
	if b.Type == "resource" {
		return strings.Join(b.Labels, ".")
	}
	return strings.Join(append([]string{b.Type}, b.Labels...), ".")
}

func (b *block) place() string { return fmt.Sprintf("%s:%d", b.file.Name, b.DefRange.Start.Line) }

// whyUneditable says why the block cannot be edited, or nothing if it can.
func (b *block) whyUneditable() string {
	switch {
	case b.file.IsJSON():
		return b.file.Name + " is JSON"
	case b.file.IsOverride():
		return b.file.Name + " overrides " + b.String()
	}
	return ""
}

func (b *block) attribute(name string) *hcl.Attribute { return tfmodule.Attribute(b.Body, name) }

// text returns the value of an attribute that is a constant string, or else nothing.
func (b *block) text(name string) string {
	if attribute := b.attribute(name); attribute != nil {
		return tfmodule.Constant(attribute.Expr)
	}
	return ""
}

// member returns one member of an object expression, or a null.
func member(object hcl.Expression, name string) hcl.Expression {
	pairs, _ := hcl.ExprMap(object)
	for _, pair := range pairs {
		if tfmodule.Constant(pair.Key) == name {
			return pair.Value
		}
	}
	return hcl.StaticExpr(cty.NullVal(cty.String), object.Range())
}

// unknownArguments returns the arguments and blocks of a body that have no row, as sorted dotted paths.
func unknownArguments(body *hclsyntax.Body, fields schema.Fields, exempt func(name string) bool) []string {
	var missing []string
	for name := range body.Attributes {
		if fields.Named(name) == nil && !exempt(name) {
			missing = append(missing, name)
		}
	}
	for _, b := range body.Blocks {
		name, contents := b.Type, hclsyntax.Blocks{b}
		if name == "dynamic" && len(b.Labels) == 1 {
			name, contents = b.Labels[0], b.Body.Blocks
		}
		switch f := fields.Named(name); {
		case f != nil:
			for _, content := range contents {
				for _, inner := range unknownArguments(content.Body, f.Fields, func(string) bool { return false }) {
					missing = append(missing, name+"."+inner)
				}
			}
		case !exempt(name):
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
