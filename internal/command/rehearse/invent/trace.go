package invent

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/engine/config"
)

// Sources say what a Tracer looks for. Any of them may be nil.
type Sources struct {
	Argument     func(*Argument) bool
	RootVariable func(name string) bool
	Block        func(*config.Module, addrs.Resource) bool
	// SkipsNames says not to follow an output of one of Google's resources, such as self_link, back to that resource's name. The output
	// has the same form whatever the resource is called.
	SkipsNames bool
}

// Tracer finds out whether an argument's value depends on any of some sources. It treats a local value or a module's input as one unit, so
// it may say yes when only a different member of that value depends on a source.
type Tracer struct {
	graph   *Graph
	sources Sources
	known   map[*Argument]bool
}

// Tracer returns a tracer for those sources.
func (g *Graph) Tracer(sources Sources) *Tracer { return &Tracer{g, sources, map[*Argument]bool{}} }

// Reaches reports whether an argument is a source, or refers to one, directly or not.
func (t *Tracer) Reaches(a *Argument) bool {
	if answer, isKnown := t.known[a]; isKnown {
		return answer
	}
	t.known[a] = false // This ends a cycle, which the engine reports.

	isSource := t.sources.Argument != nil && t.sources.Argument(a)
	t.known[a] = isSource || slices.ContainsFunc(a.expression.Variables(), func(reference hcl.Traversal) bool { return t.Follows(a, reference) })
	return t.known[a]
}

// Follows is Reaches for one of an argument's references.
func (t *Tracer) Follows(a *Argument, reference hcl.Traversal) bool {
	root, name := reference.RootName(), secondName(reference)
	if collection := a.iterators[root]; collection != nil {
		return t.Reaches(collection)
	}

	switch {
	case name == "":
		return false
	case root == "var":
		return t.ReachesVariable(a.Module, name)
	case root == "local":
		return slices.ContainsFunc(t.graph.local(a.Module, name), t.Reaches)
	case root == "module":
		return slices.ContainsFunc(slices.Collect(maps.Values(t.graph.outputs(a.Module.Call(name), reference[2:]))), t.Reaches)
	}

	resource, rest := addrs.ResourceIn(reference)
	if resource.Type == "" {
		return false
	}
	if t.sources.Block != nil && t.sources.Block(a.Module, resource) {
		return true
	}

	attribute, skipsNames := firstAttribute(rest), t.sources.SkipsNames && strings.HasPrefix(resource.Type, "google_")
	return slices.ContainsFunc(t.graph.behind(a.Module, resource, attribute), func(source *Argument) bool {
		isPlace := source.Name == "location" || source.Name == "region"
		return (!skipsNames || source.Name == attribute || isPlace) && t.Reaches(source)
	})
}

// ReachesVariable is Reaches for a module's variable.
func (t *Tracer) ReachesVariable(m *config.Module, name string) bool {
	if m == t.graph.Root {
		return t.sources.RootVariable != nil && t.sources.RootVariable(name)
	}
	return slices.ContainsFunc(t.graph.Inputs(m, name), t.Reaches)
}

// naming matches the arguments from which a provider derives outputs such as id and email.
var naming = regexp.MustCompile(`^(name|project|location|region|for_each|input|.*_id)$`)

// behind returns the arguments that decide one attribute of a resource: the one of that name, or else those that name the resource.
func (g *Graph) behind(m *config.Module, resource addrs.Resource, attribute string) []*Argument {
	var names []*Argument
	for _, a := range g.In(m, resource) {
		if a.Owner != a.Top {
			continue
		}
		if a.Name == attribute {
			return []*Argument{a}
		}
		if naming.MatchString(a.Name) {
			names = append(names, a)
		}
	}
	return names
}

// Awaited returns the blocks that a resource of the root module refers to, directly or through local values. isKnown is false if it
// refers to a module, since the graph does not show everything that a module waits for.
func (g *Graph) Awaited(resource addrs.Resource) (blocks []addrs.Resource, isKnown bool) {
	tracer := g.Tracer(Sources{
		Argument: func(a *Argument) bool {
			return slices.ContainsFunc(a.expression.Variables(), func(reference hcl.Traversal) bool { return reference.RootName() == "module" })
		},
		Block: func(_ *config.Module, read addrs.Resource) bool {
			blocks = append(blocks, read)
			return false
		},
	})

	meetsModule := slices.ContainsFunc(g.In(g.Root, resource), tracer.Reaches)
	return blocks, !meetsModule
}
