package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/provider/catalog/release"
)

// Ignore is an entry of a resource block's ignore_changes.
type Ignore struct {
	// Resource is the block's address, with no instance keys.
	Resource string `json:"resource"`
	Entry    string `json:"entry"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Reason   string `json:"reason"`
}

// An entry is listed only if it is needless for every instance, and for certain. Where that would
// take evaluating a variable or a dynamic block, it is passed over.
const (
	leavesUnconfigured = "Steady leaves it alone while it is not configured"
	leavesOtherKeys    = "Steady leaves alone the keys that are not configured"
	takesMatureStage   = "Steady takes a more mature launch stage for no change"
)

func (m modules) needlessIgnores(run plannedRun) []Ignore {
	states := map[declaration][]value.Value{}
	for _, resource := range run.resources {
		if at := resource.declaration(); resource.Change.Before.Exists() {
			states[at] = append(states[at], resource.Change.Before)
		}
	}
	found := []Ignore{}
	for at, instances := range states {
		t := release.Named(at.resourceType)
		if t == nil || len(m[at]) != 1 {
			continue
		}
		for _, entry := range ignoredIn(m[at][0]) {
			steps := stepsOf(entry)
			judge := func(state value.Value) string { return whyNeedless(t.Fields, steps, m[at][0], state) }
			if !slices.ContainsFunc(instances, func(state value.Value) bool { return judge(state) == "" }) {
				found = append(found, Ignore{at.String(), spell(t.Fields, steps), entry.Range().Filename, entry.Range().Start.Line, judge(instances[0])})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Ignore) int { return cmp.Compare(a.Resource, b.Resource) })
	return found
}

func (d declaration) String() string {
	var prefix string
	if d.module != "" {
		prefix = "module." + strings.ReplaceAll(d.module, ".", ".module.") + "."
	}
	return prefix + d.resourceType + "." + d.name
}

func ignoredIn(resource hcl.Body) []hcl.Expression {
	for _, lifecycle := range tfmodule.Blocks(resource, "lifecycle") {
		if list := tfmodule.Attribute(lifecycle.Body, "ignore_changes"); list != nil {
			entries, _ := hcl.ExprList(list.Expr) // The keyword all has none.
			return entries
		}
	}
	return nil
}

// stepsOf returns an entry's names, keys and indexes as text. Old configurations quote their entries.
func stepsOf(entry hcl.Expression) []string {
	traversal, _ := hcl.AbsTraversalForExpr(entry)
	if quoted := constant(entry); traversal == nil && quoted.Exists() {
		traversal, _ = hclsyntax.ParseTraversalAbs([]byte(quoted.Text()), "", hcl.InitialPos)
	}
	var steps []string
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, step.Name)
		case hcl.TraverseAttr:
			steps = append(steps, step.Name)
		case hcl.TraverseIndex:
			steps = append(steps, textOf(step.Key).Text())
		}
	}
	return steps
}

// spell writes out the steps of an entry that whyNeedless has followed.
func spell(fields schema.Fields, steps []string) string {
	f := fields.Named(steps[0])
	switch {
	case len(steps) == 1:
		return f.Name
	case f.Type == schema.Map:
		return fmt.Sprintf("%s[%q]", f.Name, steps[1])
	case len(steps) == 2 || f.Fields.Named(steps[2]) == nil:
		return fmt.Sprintf("%s[%s]", f.Name, strings.Join(steps[1:], "]["))
	}
	return fmt.Sprintf("%s[%s].%s", f.Name, steps[1], spell(f.Fields, steps[2:]))
}

// constant returns an expression's value as text, or unknown if it refers to anything.
func constant(expression hcl.Expression) value.Value {
	v, diagnostics := expression.Value(&hcl.EvalContext{})
	if diagnostics.HasErrors() {
		return value.Unknown
	}
	return textOf(v)
}

func textOf(v cty.Value) value.Value {
	text, err := convert.Convert(v, cty.String)
	switch {
	case err != nil || !text.IsKnown():
		return value.Unknown
	case text.IsNull():
		return value.Null
	}
	return value.String(text.AsString())
}

// whyNeedless follows an entry down a block's configuration, which is nil where there is none, and
// down its state. It returns "" for an entry that may be needed.
func whyNeedless(fields schema.Fields, steps []string, config hcl.Body, state value.Value) string {
	if len(steps) == 0 || fields.Named(steps[0]) == nil {
		return ""
	}
	f, rest := fields.Named(steps[0]), steps[1:]
	attribute, blocks, isDynamic := configured(f, config)
	held := state.Get(f.Name)
	switch {
	case isDynamic:
		return ""
	case f.Type == schema.Map && (f.Kind == schema.Keyed || f.Kind == schema.Group):
		return whyKeysNeedless(f, rest, attribute, held)
	case attribute != nil && f.Name == "launch_stage" && f.Same(constant(attribute), held, nil):
		return takesMatureStage
	case attribute == nil && len(blocks) == 0 && isSharedField(f, config != nil):
		return leavesUnconfigured
	case len(rest) < 2 || len(f.Fields) == 0 || f.Set:
		return ""
	}
	index, err := strconv.Atoi(rest[0])
	switch {
	case err != nil || index < 0:
	case index < len(blocks):
		return whyNeedless(f.Fields, rest[1:], blocks[index].Body, held.At(index))
	case f.Kind == schema.Group:
		return whyNeedless(f.Fields, rest[1:], nil, held.At(index))
	}
	return ""
}

// isSharedField reports whether the planner leaves an unconfigured field to whoever set it.
func isSharedField(f *schema.Field, inConfiguredBlock bool) bool {
	return f.Kind == schema.Retained || f.Kind == schema.Defaulted && (f.Presence != schema.Optional || !inConfiguredBlock)
}

// configured finds what a block's configuration says of one field.
func configured(f *schema.Field, config hcl.Body) (attribute hcl.Expression, blocks hcl.Blocks, isDynamic bool) {
	if config == nil {
		return nil, nil, false
	}
	if f.Type != schema.Block && f.Type != schema.Blocks {
		if given := tfmodule.Attribute(config, f.Name); given != nil {
			return given.Expr, nil, false
		}
		return nil, nil, false
	}
	isDynamic = slices.ContainsFunc(tfmodule.Blocks(config, "dynamic", "name"), func(b *hcl.Block) bool { return b.Labels[0] == f.Name })
	return nil, tfmodule.Blocks(config, f.Name), isDynamic
}

// whyKeysNeedless judges an entry for a whole map, or with a step left, for one of its keys.
func whyKeysNeedless(f *schema.Field, key []string, attribute hcl.Expression, held value.Value) string {
	wanted := value.Members{}
	if attribute != nil {
		pairs, diagnostics := hcl.ExprMap(attribute)
		if diagnostics.HasErrors() {
			return ""
		}
		for _, pair := range pairs {
			name := constant(pair.Key)
			if name.IsUnknown() {
				return ""
			}
			wanted.Put(name.Text(), constant(pair.Value))
		}
	}
	names := key
	if len(key) == 0 {
		names = slices.Concat(value.Object(wanted).Names(), held.Names())
	}
	for _, name := range names {
		// With no record, Steady takes a key in state for its own unless Google is known to add it.
		othersKey := held.Get(name).IsNull() || f.Kind == schema.Group || f.All == "" && f.Foreign != nil && f.Foreign(name, held.Get(name).Text())
		// An entry that covers a configured key is there so that someone else may change it.
		if !wanted[name].IsNull() || !othersKey {
			return ""
		}
	}
	return leavesOtherKeys
}
