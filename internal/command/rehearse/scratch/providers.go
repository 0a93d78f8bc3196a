package scratch

import (
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/engine/tfmodule"
)

// Registries are the engines' default ones.
var Registries = []string{"registry.terraform.io", "registry.opentofu.org"}

// MayRun reports whether a provider is one of Google's, or a harmless local one.
func MayRun(source string) bool {
	address, err := tfaddr.ParseProviderSource(source)
	switch {
	case err != nil:
		return false
	case address.String() == terraform.Address || address.String() == "terraform.io/builtin/terraform":
		return true
	}
	return slices.Contains(Registries, address.Hostname.String()) &&
		slices.Contains([]string{"hashicorp", "opentofu", tfaddr.UnknownProviderNamespace}, address.Namespace) &&
		slices.Contains([]string{"google", "google-beta", "random", "null", "time", "tls", "archive", "local"}, address.Type)
}

// reachesOut reports whether a type of a provider that may run reads state, calls a host, runs a program or writes a file.
func reachesOut(block *hcl.Block) bool {
	if name := block.Labels[0]; strings.HasPrefix(name, "local_") {
		return block.Type != "data" || name != "local_file" && name != "local_sensitive_file"
	}
	return slices.Contains([]string{"terraform_remote_state", "tls_certificate"}, block.Labels[0])
}

func (f *source) requiredProviders() iter.Seq2[string, *hcl.Attribute] {
	return func(yield func(string, *hcl.Attribute) bool) {
		for _, settings := range tfmodule.Blocks(f.Body, "terraform") {
			for _, block := range tfmodule.Blocks(settings.Body, "required_providers") {
				entries, _ := block.Body.JustAttributes() // The engine reports a malformed one.
				for name, entry := range entries {
					if !yield(name, entry) {
						return
					}
				}
			}
		}
	}
}

// foreignProviders says, for each provider that the module gives a source, whether it may not run.
func (m *module) foreignProviders() map[string]bool {
	foreign := map[string]bool{}
	for _, f := range m.files {
		for name, entry := range f.requiredProviders() {
			delete(foreign, name)
			pairs, _ := hcl.ExprMap(entry.Expr) // An entry that is only a version has none.
			for _, pair := range pairs {
				if tfmodule.Constant(pair.Key) == "source" {
					foreign[name] = !MayRun(tfmodule.Constant(pair.Value))
				}
			}
		}
	}
	return foreign
}

// isForeign reports whether the provider with that local name may not run.
func (m *module) isForeign(name string) bool {
	if foreign, hasSource := m.foreign[name]; hasSource {
		return foreign
	}
	return name != "terraform" && !MayRun(name)
}

// providerOf returns the local name of a block's provider, and whether the block gives it.
func providerOf(block *hcl.Block) (name string, given bool) {
	if chosen := tfmodule.Attribute(block.Body, "provider"); chosen != nil {
		return localName(chosen.Expr), true
	}
	name, _, _ = strings.Cut(block.Labels[0], "_")
	return name, false
}

// localName returns the start of a reference to a provider. OpenTofu allows any expression as the key of an instance.
func localName(reference hcl.Expression) string {
	if indexed, ok := reference.(*hclsyntax.IndexExpr); ok {
		reference = indexed.Collection
	}
	return append(tfmodule.Steps(reference), "")[0]
}

// dropForeignProviders takes them out of what a module block passes on.
func (m *module) dropForeignProviders(f *source, call *hcl.Block) {
	passed := tfmodule.Attribute(call.Body, "providers")
	if passed == nil || f.IsJSON() {
		return
	}
	pairs, _ := hcl.ExprMap(passed.Expr) // The engine reports a malformed one.
	var kept []string
	for _, pair := range pairs {
		if !m.isForeign(localName(pair.Value)) {
			kept = append(kept, string(hcl.RangeBetween(pair.Key.Range(), pair.Value.Range()).SliceBytes(f.Text)))
		}
	}
	if len(kept) < len(pairs) {
		f.replaceItem(passed.Range, "providers = { "+strings.Join(kept, ", ")+" }")
	}
}
