package scratch

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/command/rehearse/invent"
	"steady.local/steady/internal/engine/config"
)

// This file handles the root module's variables whose default is empty, such as "" or []. Many of them are meant to be set by a file or a
// pipeline that the clone lacks. Such a variable gets a made-up value once a plan has failed because of it.

func hasEmptyDefault(variable config.Variable) bool {
	if variable.Default() == nil {
		return false
	}
	v, diagnostics := variable.Default().Value(nil)
	return !diagnostics.HasErrors() && isEmpty(v)
}

func isEmpty(v cty.Value) bool {
	if !v.IsKnown() {
		return false
	}
	return v.IsNull() || v.RawEquals(cty.StringVal("")) || (v.CanIterateElements() && v.LengthInt() == 0)
}

// mayReplaceDefault reports whether a variable still has an empty default that a made-up value may replace. If the user has given values,
// and no variable had to be made up, it is false for every variable. The remaining empty defaults are then taken to be deliberate.
func (f *filler) mayReplaceDefault(name string) bool {
	lacksValues := !f.hasUsersValues() || len(f.result.Invented) > 0
	variable, isDeclared := f.graph.Root.Variables[name]
	return lacksValues && isDeclared && hasEmptyDefault(variable) && !f.Gaps.Variables[name]
}

// isReplaced reports whether a module's variable holds nothing but the value that was made up in place of an empty default. That is so for
// the root module's own variable, and for one to which every call passes it unchanged.
func (f *filler) isReplaced(m *config.Module, name string) bool {
	if m == f.graph.Root {
		_, isInvented := f.result.Invented[name]
		return isInvented && f.Gaps.Variables[name]
	}

	inputs := f.graph.Inputs(m, name)
	return len(inputs) > 0 && !slices.ContainsFunc(inputs, func(a *invent.Argument) bool {
		reference, _ := hcl.AbsTraversalForExpr(a.Expr) // Any other expression gives none.
		return len(reference) != 2 || !f.isReplaced(a.Module, variableIn(reference))
	})
}

// emptyValidations returns an argument for each of the root module's variables whose validations read an empty default. Its range is the
// variable's first line, which is where the engine reports a default that fails a validation.
func (f *filler) emptyValidations() []Argument {
	var arguments []Argument
	for _, variable := range f.graph.Root.Blocks("variable", "name") {
		var names []string
		for _, validation := range variable.Blocks("validation") {
			for _, reference := range validation.References() {
				if name := variableIn(reference); f.mayReplaceDefault(name) {
					names = append(names, name)
				}
			}
		}

		if names != nil {
			file, _ := f.modules[f.graph.Root].placeOf(variable)
			arguments = append(arguments, Argument{Code: Code{File: file}, Name: "validation", Range: variable.DefRange, EmptyVariables: names})
		}
	}
	return arguments
}

// traceEmptyDefaults returns a function that names the variables which an argument depends on, and whose default may be replaced.
func (f *filler) traceEmptyDefaults() func(*invent.Argument) []string {
	tracers := map[string]*invent.Tracer{}
	for name := range f.graph.Root.Variables {
		if f.mayReplaceDefault(name) {
			tracers[name] = f.graph.Tracer(invent.Sources{RootVariable: func(other string) bool { return other == name }})
		}
	}

	names := slices.Sorted(maps.Keys(tracers))
	return func(a *invent.Argument) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !tracers[name].Reaches(a) })
	}
}
