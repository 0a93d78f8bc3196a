package record

import (
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// hclOf writes a part of a resource as it would stand in the resource's block.
func hclOf(fields schema.Fields, object value.Value) string {
	file := hclwrite.NewEmptyFile()
	writeMembers(file.Body(), fields, object)
	return string(file.Bytes())
}

func writeMembers(body *hclwrite.Body, fields schema.Fields, object value.Value) {
	for _, f := range fields {
		held := object.Get(f.Name)
		saysNothing := held.IsZero() && f.Zero != schema.ZeroIsValue && f.Presence != schema.Required && f.Default.IsNull() && !f.HasMembers()
		switch {
		case !held.Exists() || f.Kind == schema.Output || saysNothing:
		case f.Type == schema.Block:
			writeMembers(body.AppendNewBlock(f.Name, nil).Body(), f.Fields, held)
		case f.Type == schema.Blocks:
			for _, item := range held.Items() {
				writeMembers(body.AppendNewBlock(f.Name, nil).Body(), f.Fields, item)
			}
		default:
			body.SetAttributeValue(f.Name, ctyOf(held))
		}
	}
}

func ctyOf(v value.Value) cty.Value {
	switch v.Kind() {
	case value.NumberKind:
		return cty.NumberIntVal(v.Int())
	case value.BoolKind:
		return cty.BoolVal(v.True())
	case value.ListKind:
		var items []cty.Value
		for _, item := range v.Items() {
			items = append(items, ctyOf(item))
		}
		return cty.TupleVal(items)
	case value.ObjectKind:
		members := map[string]cty.Value{}
		for name, member := range v.Members() {
			members[name] = ctyOf(member)
		}
		return cty.ObjectVal(members)
	default:
		return cty.StringVal(v.Text())
	}
}
