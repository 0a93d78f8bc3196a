package invent

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/engine/config"
)

// evaluator works out the values of arguments that depend only on constants, local values and variables that have a value.
type evaluator struct {
	graph *Graph
	// variables has the values of the root module's variables, except the missing ones.
	variables map[string]cty.Value
	values    map[*Argument]cty.Value
}

// Texts returns the known values of the arguments that a test picks, as strings.
func (s *Survey) Texts(picks func(*Argument) bool) []string {
	var texts []string
	for _, a := range s.graph.Arguments {
		if picks(a) && s.known.text(a) != "" {
			texts = append(texts, s.known.text(a))
		}
	}
	return texts
}

// text returns an argument's value as a string, or "" if it has none that is known. The argument may be nil.
func (e evaluator) text(a *Argument) string {
	if a == nil {
		return ""
	}
	return config.Constant(hcl.StaticExpr(e.value(a), a.Range))
}

// value returns an argument's value, which is unknown if it cannot be worked out.
func (e evaluator) value(a *Argument) cty.Value {
	if v, isKnown := e.values[a]; isKnown {
		return v
	}
	e.values[a] = cty.DynamicVal // This ends a cycle.

	variables, locals := map[string]cty.Value{}, map[string]cty.Value{}
	context := &hcl.EvalContext{Functions: functions, Variables: map[string]cty.Value{}}
	for _, reference := range a.expression.Variables() {
		switch root, name := reference.RootName(), secondName(reference); root {
		case "var":
			variables[name] = e.variable(a.Module, name)
		case "local":
			locals[name] = e.first(e.graph.local(a.Module, name))
		default:
			context.Variables[root] = cty.DynamicVal
		}
	}
	context.Variables["var"], context.Variables["local"] = cty.ObjectVal(variables), cty.ObjectVal(locals)

	if v, diagnostics := a.expression.Value(context); !diagnostics.HasErrors() {
		e.values[a] = v
	}
	return e.values[a]
}

func (e evaluator) first(arguments []*Argument) cty.Value {
	if len(arguments) == 0 {
		return cty.DynamicVal
	}
	return e.value(arguments[0])
}

// variable returns the value of a module's variable. If the module has several calls, it is that of the first which passes one.
func (e evaluator) variable(m *config.Module, name string) cty.Value {
	v, declared := e.first(e.graph.Inputs(m, name)), m.Variables[name]
	if m == e.graph.Root {
		if given, isGiven := e.variables[name]; isGiven {
			v = given
		}
	} else if len(e.graph.Inputs(m, name)) == 0 && declared.Default() != nil {
		v, _ = declared.Default().Value(nil) // The engine reports one that is no constant.
	}
	return Typed(declared, v)
}
