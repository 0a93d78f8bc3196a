package pulumi

import (
	"slices"

	pulumiresource "github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// The engine applies ignoreChanges from the old inputs, which would undo what was deployed from
// elsewhere since. This file applies it again, from the old outputs.

const wildcard = "*"

// ignoring returns the configuration with the prior value at each path, and the paths that name nothing.
func (all properties) ignoring(paths []string, config, prior value.Value) (_ value.Value, unmatched []string) {
	for _, text := range paths {
		path, err := pulumiresource.ParsePropertyPath(text)
		if err != nil || len(path) == 0 || !all.has(path) {
			unmatched = append(unmatched, text)
			continue
		}
		config = all.ignore(path, config, prior)
	}
	return config, unmatched
}

func (all properties) has(path pulumiresource.PropertyPath) bool {
	return slices.ContainsFunc(all, func(p *property) bool {
		rest := path[1:]
		if path[0] != p.name && path[0] != wildcard {
			return false
		}
		if len(rest) > 0 && p.isList() {
			if _, isIndex := rest[0].(int); !isIndex && rest[0] != wildcard {
				return false
			}
			rest = rest[1:]
		}
		return len(rest) == 0 || len(rest) == 1 && p.Type == schema.Map || p.members.has(rest)
	})
}

func (all properties) ignore(path pulumiresource.PropertyPath, config, prior value.Value) value.Value {
	for _, p := range all {
		if !p.output && (path[0] == p.name || path[0] == wildcard) {
			config = config.Set(p.ignore(path[1:], config.Get(p.Name), prior.Get(p.Name)), p.Name)
		}
	}
	return config
}

func (p *property) ignore(path pulumiresource.PropertyPath, config, prior value.Value) value.Value {
	switch {
	case len(path) == 0 || len(path) == 1 && path[0] == wildcard:
		return prior
	case config.IsUnknown():
		return config
	case p.Type == schema.Map:
		if key, ok := path[0].(string); ok && len(path) == 1 {
			return config.Set(prior.Get(key), key)
		}
	case p.isList():
		return p.ignoreInItems(path, config, prior)
	case p.Type == schema.Block && prior.Exists() && (config.Exists() || p.Kind == schema.Group):
		// An absent block is not created to hold an ignored member, since its presence can change behaviour.
		return p.members.ignore(path, config, prior)
	}
	return config
}

// ignoreInItems reads an index as a position in the program's list, and restores values from that item's partner in state.
func (p *property) ignoreInItems(path pulumiresource.PropertyPath, config, prior value.Value) value.Value {
	if config.IsNull() {
		return config
	}
	items, partners := slices.Clone(config.Items()), p.Match(config, prior)
	for i, partner := range partners {
		switch {
		case partner == schema.NoMatch || path[0] != i && path[0] != wildcard:
		case len(path) == 1:
			items[i] = prior.At(partner)
		default:
			items[i] = p.members.ignore(path[1:], items[i], prior.At(partner))
		}
	}
	return value.List(items...)
}
