package scratch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"steady.local/steady/internal/command/rehearse/invent"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/engine/config"
)

// This file works out which arguments depend on a made-up value, so that the report can tell their faults from the configuration's own.

// exactSource matches the data sources whose values the emulator never has to invent.
var exactSource = regexp.MustCompile(`^google_(project|iam_policy|client_config|\w+_service_account)$`)

func mayBeInvented(resource addrs.Resource) bool {
	return resource.Mode == addrs.Data && strings.HasPrefix(resource.Type, "google_") && !exactSource.MatchString(resource.Type)
}

// volatile are the functions that give another result in every run.
var volatile = []string{"timestamp", "plantimestamp", "uuid", "bcrypt"}

// trace records which arguments depend on a made-up value or on a volatile function. It also removes the validations and conditions that
// read made-up values, since their outcome says nothing about the real ones.
func (f *filler) trace(unset map[string]*invent.Shape) {
	sources := invent.Sources{
		Argument: func(a *invent.Argument) bool { return f.filled[a] },
		// A value that replaced an empty default is not counted as made up, so a refusal of it is still reported. The default was replaced only
		// because a run failed with it, and that failure may have been a real fault which must not be hidden.
		RootVariable: func(name string) bool { return unset[name] != nil && !f.Gaps.Variables[name] },
		Block: func(read *config.Module, resource addrs.Resource) bool {
			m := f.modules[read]
			return (m.stubbed[resource] || mayBeInvented(resource)) && f.Real.Blocks[resource.In(m.address)] == nil
		},
	}
	madeUp, doubtful := f.graph.Tracer(sources), f.graph.Tracer(mayMisshape(sources))

	workspace := f.graph.Tracer(invent.Sources{Argument: readsWorkspace})
	emptyVariablesOf := f.traceEmptyDefaults()

	for _, a := range f.graph.Arguments {
		m := f.modules[a.Module]
		traced := Argument{Code: f.codeOf(a), Name: a.Name, Range: a.Expr.Range(), IsMadeUp: madeUp.Reaches(a), ReadsFile: slices.ContainsFunc(a.Calls(), isFileCall)}
		isWrappedAlready := a.Name == "source" || a.Name == "output_path"
		traced.CanBeCaught = !a.Top.File.IsJSON() && !isWrappedAlready
		traced.ReadsWorkspace, traced.EmptyVariables = workspace.Reaches(a), emptyVariablesOf(a)
		traced.Subject, traced.Reads = f.counted(a)
		if traced.IsMadeUp {
			traced.RealLookups, traced.IsOddName = f.realLookups(a, madeUp), isOddName(a)
		}
		if resource := a.Top.Address(); resource.Type != "" {
			traced.Block = resource.In(m.address)
		}
		f.result.Arguments = append(f.result.Arguments, traced)

		if traced.IsMadeUp && (doubtful.Reaches(a) || identifying.MatchString(a.Name)) {
			m.madeUp[a.Top.Address()] = append(m.madeUp[a.Top.Address()], nameInBlock(a))
		}
		if traced.IsMadeUp && (a.Owner.Type == "precondition" || a.Owner.Type == "postcondition") && a.Name == "condition" {
			m.blank(a.Owner)
		}
	}
	f.result.Arguments = append(f.result.Arguments, f.emptyValidations()...)

	for _, m := range f.modules {
		m.blankValidations(func(name string) bool { return madeUp.ReachesVariable(m.Module, name) || f.isReplaced(m.Module, name) })
	}
	for _, name := range volatile {
		f.traceVolatile(name)
	}
}

var (
	// plainVariable matches the variables that get a short word, which suits wherever a real value would.
	plainVariable = regexp.MustCompile(`(^|_)(project(_id)?|env|environment)$`)
	// identifying matches the arguments in which even such a word counts, since they give a resource its name, its project or its instances.
	identifying = regexp.MustCompile(`(^|_)(name|id|project)$|^(count|for_each)$`)
)

// mayMisshape narrows the sources of made-up values to those that may give an argument a value that Google refuses. Nearly every
// reference has the project in it, so a made-up project would otherwise excuse most mistakes.
func mayMisshape(madeUp invent.Sources) invent.Sources {
	narrowed := madeUp
	narrowed.SkipsNames = true
	narrowed.RootVariable = func(name string) bool { return madeUp.RootVariable(name) && !plainVariable.MatchString(name) }
	return narrowed
}

// nameInBlock returns an argument's name. For the for_each of a dynamic block it returns "dynamic", since that one does not decide how
// many instances the resource has.
func nameInBlock(a *invent.Argument) string {
	if a.Owner.Type == "dynamic" {
		return "dynamic"
	}
	return a.Name
}

// counted takes a count or a for_each argument. It returns the address of its resource or module call, and the blocks that it reads.
func (f *filler) counted(a *invent.Argument) (subject string, reads []addrs.Block) {
	if a.Owner != a.Top || (a.Name != "count" && a.Name != "for_each") {
		return "", nil
	}

	f.graph.Tracer(invent.Sources{Block: func(read *config.Module, resource addrs.Resource) bool {
		if block := resource.In(f.modules[read].address); !slices.Contains(reads, block) && resource.Mode != addrs.Ephemeral {
			reads = append(reads, block)
		}
		return false // So it goes on to all the others.
	}}).Reaches(a)

	module := f.modules[a.Module].address
	if a.Top.Type == "module" {
		return module.Prefix() + "module." + a.Top.Labels[0], reads
	}
	return a.Top.Address().In(module).String(), reads
}

func readsWorkspace(a *invent.Argument) bool {
	return slices.ContainsFunc(a.Expr.Variables(), func(reference hcl.Traversal) bool {
		isEngines := reference.RootName() == "terraform" || reference.RootName() == "tofu"
		return isEngines && len(reference) > 1 && addrs.NameOf(reference[1]) == "workspace"
	})
}

func (f *filler) traceVolatile(function string) {
	tracer := f.graph.Tracer(invent.Sources{Argument: func(a *invent.Argument) bool {
		return slices.ContainsFunc(a.Calls(), func(call *hclsyntax.FunctionCallExpr) bool { return call.Name == function })
	}})
	for _, a := range f.graph.Arguments {
		if tracer.Reaches(a) {
			m := f.modules[a.Module]
			m.volatile[a.Top.Address()] = append(m.volatile[a.Top.Address()], Volatile{a.Name, function})
		}
	}
}

// blankValidations takes out each validation that reads a made-up variable.
func (m *module) blankValidations(isMadeUp func(variable string) bool) {
	readsMadeUp := func(reference hcl.Traversal) bool {
		name := variableIn(reference)
		return name != "" && isMadeUp(name)
	}
	for _, variable := range m.Blocks("variable", "name") {
		for _, validation := range variable.Blocks("validation") {
			if slices.ContainsFunc(validation.References(), readsMadeUp) {
				m.blank(validation)
			}
		}
	}
}

// variableIn returns the name of the variable that a reference reads, or "" if it reads something else.
func variableIn(reference hcl.Traversal) string {
	if reference.RootName() != "var" || len(reference) < 2 {
		return ""
	}
	return addrs.NameOf(reference[1])
}
