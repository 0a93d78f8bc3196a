package scratch

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/engine/tfmodule"
)

// A stand-in is a terraform_data with the instances and dependencies of the block whose place it takes. Each attribute
// that is read from it is made-up text. The expression [REFERENCE, VALUE][1] has the value, and keeps the dependency.

// MadeUp is in each made-up value but a project, a region or a zone.
const MadeUp = "stand-in"

func standInFor(address string) string { return "terraform_data." + standInName(address) }

func standInName(address string) string { return "steady--" + strings.ReplaceAll(address, ".", "--") }

// chooseStandIns notes the blocks of one call of the module that must not run.
func (m *module) chooseStandIns(prefix string, unserved map[string]bool) error {
	providers := map[string]string{}
	for _, f := range m.files {
		for _, block := range f.resources() {
			if name, given := providerOf(block); given || providers[addressOf(block)] == "" {
				providers[addressOf(block)] = name
			}
		}
	}
	var stuck []string
	for _, f := range m.files {
		for _, block := range slices.Concat(f.resources(), tfmodule.Blocks(f.Body, "provider", "name")) {
			address := addressOf(block)
			if block.Type == "provider" && !m.isForeign(block.Labels[0]) ||
				block.Type != "provider" && !m.isForeign(providers[address]) && !reachesOut(block) && !unserved[prefix+address] {
				continue
			}
			if m.standIns[address] = true; f.IsJSON() {
				file, line := m.placeOf(block)
				stuck = append(stuck, fmt.Sprintf("%s (%s:%d)", prefix+address, file, line))
			}
		}
	}
	if stuck != nil {
		return fmt.Errorf("a rehearsal does not run %s, and has no stand-in for a block that is written in JSON", strings.Join(stuck, ", "))
	}
	return nil
}

// standIn replaces a file's chosen blocks, and its references to those of the whole module.
func (m *module) standIn(f *source, isRoot bool) {
	body, isNative := f.Body.(*hclsyntax.Body)
	if !isNative || len(m.standIns) == 0 {
		return
	}
	for _, block := range body.Blocks {
		address := addressOf(block.AsHCLBlock())
		refersToOne := slices.ContainsFunc(referencesIn(block.Body), func(reference hcl.Traversal) bool {
			read, _ := split(reference)
			return m.standIns[read]
		})
		switch {
		case m.standIns[address] && (f.IsOverride() || block.Type == "provider"), refersToOne && (block.Type == "moved" || block.Type == "output" && isRoot):
			f.removeBlock(block.AsHCLBlock())
		case m.standIns[address]:
			f.replace(hcl.RangeBetween(block.TypeRange, block.LabelRanges[1]), `resource "terraform_data" `+Quote(standInName(address)))
			m.hollow(f, block.Body, isRoot)
		}
		if refersToOne {
			m.redirectReferences(f, block)
		}
	}
}

// hollow leaves a body its instances and its dependencies.
func (m *module) hollow(f *source, body *hclsyntax.Body, isRoot bool) {
	var items []hcl.Range
	for name, attribute := range body.Attributes {
		if !slices.Contains([]string{"count", "for_each", "depends_on"}, name) {
			items = append(items, attribute.Range())
		}
	}
	for _, block := range body.Blocks {
		items = append(items, block.Range())
	}
	declared, dependencies := map[string]bool{}, map[string]bool{}
	for _, other := range m.files {
		for _, block := range other.resources() {
			declared[addressOf(block)] = true
		}
	}
	for _, reference := range referencesIn(body) {
		switch address, rest := split(reference); {
		case m.standIns[address]:
			dependencies[standInFor(address)] = true
		case reference.RootName() == "module" && len(rest) > 0 && nameOf(rest[0]) != "":
			dependencies[address+"["+Quote(nameOf(rest[0]))+"]"] = true // The whole module may depend on this block.
		case declared[address], slices.Contains([]string{"local", "module"}, reference.RootName()), reference.RootName() == "var" && !isRoot:
			dependencies[address] = true
		}
	}
	line := "input = [[" + strings.Join(slices.Sorted(maps.Keys(dependencies)), ", ") + "], 0][1]"
	for _, item := range items {
		f.replaceItem(item, line)
		line = ""
	}
}

func (m *module) redirectReferences(f *source, block *hclsyntax.Block) {
	var triggers hcl.Range // These must stay plain references.
	for _, inner := range block.Body.Blocks {
		if list := inner.Body.Attributes["replace_triggered_by"]; list != nil {
			triggers = list.Range()
		}
	}
	makeUp := func(whole hcl.Range, instanceEnd hcl.Pos, attribute hcl.Traversal) {
		tail := ""
		if !triggers.ContainsOffset(whole.Start.Byte) {
			f.insert(whole.Start, "[")
			tail = ", " + Quote(madeUpValue(attribute)) + "][1]"
		}
		f.replace(hcl.Range{Start: instanceEnd, End: whole.End}, tail)
	}
	_ = hclsyntax.VisitAll(block.Body, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.RelativeTraversalExpr: // As in TYPE.NAME[each.key].id.
			if instance, ok := e.Source.(*hclsyntax.IndexExpr); ok {
				reference, _ := hcl.AbsTraversalForExpr(instance.Collection)
				if address, rest := split(reference); m.standIns[address] && len(rest) == 0 {
					makeUp(hcl.RangeBetween(instance.Range(), e.Traversal.SourceRange()), instance.Range().End, e.Traversal)
				}
			}
		case *hclsyntax.ScopeTraversalExpr:
			address, rest := split(e.Traversal)
			if !m.standIns[address] {
				break
			}
			f.replace(e.Traversal[:len(e.Traversal)-len(rest)].SourceRange(), standInFor(address))
			if len(rest) > 0 {
				if _, isKey := rest[0].(hcl.TraverseIndex); isKey {
					rest = rest[1:]
				}
			}
			if len(rest) > 0 {
				makeUp(e.Range(), e.Traversal[:len(e.Traversal)-len(rest)].SourceRange().End, rest)
			}
		}
		return nil
	})
}

// shapes give the values whose form a provider checks, by the end of their name.
var shapes = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`project_number$`), "123456789012"},
	{regexp.MustCompile(`project(_id)?$`), "demo"},
	{regexp.MustCompile(`(region|location)$`), "us-central1"},
	{regexp.MustCompile(`^zone$`), "us-central1-a"},
	{regexp.MustCompile(`member$`), "serviceAccount:" + MadeUp + "@demo.iam.gserviceaccount.com"},
	{regexp.MustCompile(`(email|service_account|(^|_)sa)$`), MadeUp + "@demo.iam.gserviceaccount.com"},
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

func madeUpValue(attribute hcl.Traversal) string {
	name := ""
	for _, step := range attribute {
		name = cmp.Or(strings.ToLower(nameOf(step)), name)
	}
	for _, shape := range shapes {
		if shape.name.MatchString(name) {
			return shape.value
		}
	}
	return MadeUp + "-" + notInNames.ReplaceAllString(name, "-")
}

// nameOf returns a step's name or its key. It is empty for a number.
func nameOf(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// split returns the address that a reference starts with, and the steps that follow.
func split(reference hcl.Traversal) (address string, rest hcl.Traversal) {
	length := 2
	if len(reference) > 0 && slices.Contains([]string{"data", "ephemeral"}, reference.RootName()) {
		length++
	}
	var names []string
	for _, step := range reference[:min(length, len(reference))] {
		names = append(names, nameOf(step))
	}
	return strings.Join(names, "."), reference[len(names):]
}

// referencesIn returns the references of a body in the native syntax, at any depth.
func referencesIn(body hcl.Body) (references []hcl.Traversal) {
	if native, isNative := body.(*hclsyntax.Body); isNative {
		for _, attribute := range native.Attributes {
			references = append(references, attribute.Expr.Variables()...)
		}
		for _, block := range native.Blocks {
			references = append(references, referencesIn(block.Body)...)
		}
	}
	return references
}
