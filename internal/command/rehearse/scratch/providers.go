package scratch

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/engine/config"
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
func reachesOut(resource addrs.Resource) bool {
	if strings.HasPrefix(resource.Type, "local_") {
		onlyReads := resource.Mode == addrs.Data && (resource.Type == "local_file" || resource.Type == "local_sensitive_file")
		return !onlyReads
	}
	return resource.Type == "terraform_remote_state" || resource.Type == "tls_certificate" || resource.Type == "google_client_openid_userinfo"
}

// isForeign reports whether the provider with that local name is one that a rehearsal must not run, such as another cloud's.
func (m *module) isForeign(name string) bool {
	if source := m.Sources[name]; source != "" {
		return !MayRun(source)
	}
	return name != "terraform" && !MayRun(name)
}

// dropForeignProviders removes the providers that a rehearsal must not run from a module block's providers argument.
func (m *module) dropForeignProviders(call *config.Block) {
	passed := call.Attribute("providers")
	if passed == nil || call.File.IsJSON() {
		return
	}

	pairs, _ := hcl.ExprMap(passed.Expr) // The engine reports a malformed one.
	var kept []string
	for _, pair := range pairs {
		if !m.isForeign(config.ProviderName(pair.Value)) {
			kept = append(kept, call.File.Source(hcl.RangeBetween(pair.Key.Range(), pair.Value.Range())))
		}
	}
	if len(kept) < len(pairs) {
		m.edit(call).Overwrite(passed.Range, "providers = { "+strings.Join(kept, ", ")+" }")
	}
}
