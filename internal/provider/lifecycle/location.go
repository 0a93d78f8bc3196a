package lifecycle

import (
	"fmt"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// This file works out which project and region a resource is in.

var howToSet = map[string]string{
	"project":  "Set project on the resource or on the provider, or set GOOGLE_PROJECT.",
	"location": "Set location on the resource, or region on the provider, or set GOOGLE_REGION.",
}

func (p *Provider) providerLocation(name string) value.Value {
	if name == "location" {
		return p.region()
	}
	return p.settings.Get(name)
}

// fillLocation fills in the project and the location where the configuration has none. A resource that
// exists stays where it is when the provider's project or region changes. It moves to the provider's
// only if its own configuration named another before.
func (p *Provider) fillLocation(t *catalog.Type, config value.Value, prior Instance) (value.Value, Diagnostics) {
	var diagnostics Diagnostics
	name := config.Get(t.NameField)
	inName, _ := parseID(t.Imports, name.Text())
	for _, part := range []string{"project", "location"} {
		f, held := t.Fields.Named(part), prior.State.Get(part)
		if f == nil || part == "location" && !t.Regional() {
			continue
		}
		chosen, fallback := config.Get(part), p.providerLocation(part)
		switch wasConfigured := prior.Private.Record.Claims(part); {
		case t.Grant != "" && inName[part].Exists():
			chosen = inName[part] // A parent's full address wins, as it does with hashicorp/google.
		case !chosen.IsZero():
		case inName[part].Exists():
			chosen = inName[part]
		case t.Grant != "" && name.IsUnknown():
			chosen = name
		case !held.IsZero() && (!wasConfigured || fallback.IsZero()):
			chosen = held
			if part == "project" && t.Grant == "" && catalog.IsProjectID(fallback.Text()) && catalog.IsProjectID(held.Text()) && !fallback.Equal(held) {
				diagnostics = append(diagnostics, Diagnostic{Warning: true, Path: t.Fields.Path(part), Summary: "not the provider's project",
					Detail: fmt.Sprintf("The %s stays in %s, though the provider's project is %s. Set project on it to say which you mean.", t.Noun, held, fallback)})
			}
		case fallback.IsZero():
			diagnostics = append(diagnostics, Diagnostic{Path: t.Fields.Path(part), Summary: "it is not set", Detail: howToSet[part]})
		default:
			chosen = fallback
		}
		config = config.Set(chosen, part)
	}
	return config, diagnostics
}

// withoutProviderLocation drops a project or location that is the provider's too. Taking that out of the
// configuration plans nothing, so no apply would ever end a claim on it.
func (p *Provider) withoutProviderLocation(config value.Value) value.Value {
	for part := range howToSet {
		if config.Get(part).Equal(p.providerLocation(part)) {
			config = config.Set(value.Null, part)
		}
	}
	return config
}
