package scratch

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/command/rehearse/invent"
)

// This file finds the configuration's main project and region. They are given to any provider block that names none, as a pipeline would
// do, and made-up values use them too.

// place describes a provider setting, which is project or region. It has patterns for the names of the variables that usually hold it,
// and for a valid value.
type place struct {
	setting         string
	variable, value *regexp.Regexp
}

var (
	projectPlace = place{"project", regexp.MustCompile(`^((gcp|google)_)?project_id$`), regexp.MustCompile(`^[a-z][-a-z0-9]+$`)}
	regionPlace  = place{"region", regexp.MustCompile(`^((gcp|google|default)_)?(region|location)$`), regexp.MustCompile(`^[a-z]+-[a-z]+\d+$`)}
)

// home returns the configuration's main project or region: the one in a provider block with no alias, or else in a variable with a usual
// name. It is empty if none is known.
func (f *filler) home(p place) string {
	root, variables := f.graph.Root, f.knownVariables()
	context := &hcl.EvalContext{Variables: map[string]cty.Value{"var": cty.ObjectVal(variables)}}

	var candidates []cty.Value
	for _, provider := range root.Blocks("provider", "name") {
		setting := provider.Attribute(p.setting)
		if setting != nil && provider.Attribute("alias") == nil && !f.modules[root].isForeign(provider.Labels[0]) {
			v, _ := setting.Expr.Value(context) // What cannot be evaluated is unknown.
			candidates = append(candidates, v)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if p.variable.MatchString(name) {
			candidates = append(candidates, variables[name])
		}
	}

	for _, v := range candidates {
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() && p.value.MatchString(v.AsString()) {
			return v.AsString()
		}
	}
	return ""
}

// commonestRegion returns the region that most of Google's resources name, or "" if none names one.
func (f *filler) commonestRegion() (commonest string) {
	regions := f.survey.Texts(func(a *invent.Argument) bool {
		return (a.Name == "region" || a.Name == "location") && a.Owner == a.Top && strings.HasPrefix(a.Top.Address().Type, "google_")
	})

	times := map[string]int{}
	for _, region := range regions {
		region = strings.ToLower(region) // A bucket's location is often in capitals.
		times[region]++
		if regionPlace.value.MatchString(region) && times[region] > times[commonest] {
			commonest = region
		}
	}
	return commonest
}

// knownVariables returns the values of the root module's variables, except those that are still to be made up.
func (f *filler) knownVariables() map[string]cty.Value {
	values, examples := map[string]cty.Value{}, examplesIn(f.graph.Root.Path)
	for name, variable := range f.graph.Root.Variables {
		known, isKnown := f.Known[name]
		supplied, isSupplied := f.Real.Variables[name]
		invented, isInvented := f.result.Invented[name]

		switch {
		case isInvented:
			values[name] = invented.Value
		case isKnown:
			values[name] = known.Value
		case f.Given[name]:
			continue // Its value is not from a file.
		case isSupplied:
			values[name] = supplied
		case !f.lacksRealDefault(variable):
			values[name], _ = variable.Default().Value(nil) // The engine reports one that is no constant.
		default:
			if e, isThere := f.exampleFor(name, examples); isThere {
				values[name] = e.values[name]
			}
		}
	}
	return values
}
