package tfmodule

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// PassedToTry returns a test of whether a configuration passes a whole resource of some type to try, can or lookup, as in
// try(google_storage_bucket.it[0], null). One unknown attribute makes the whole result of those unknown. The modules are
// read when the test is first used, and what cannot be read is left for the engine to report.
func PassedToTry(dir string, getenv func(string) string) func(typeName string) bool {
	types := sync.OnceValue(func() map[string]bool {
		folders, _ := InstalledModules(dir, getenv)
		s, byFolder := trySearch{modules: map[string]*definitions{}, types: map[string]bool{}, seen: map[visit]bool{}}, map[string]*definitions{}
		for path, folder := range folders {
			if byFolder[folder] == nil {
				byFolder[folder] = readDefinitions(folder)
			}
			s.modules[path] = byFolder[folder]
		}
		for path, module := range s.modules {
			for _, argument := range module.tried {
				s.follow(path, argument, nil)
			}
		}
		return s.types
	})
	return func(typeName string) bool { return types()[typeName] }
}

// definitions is what the references in one module can lead to.
type definitions struct {
	locals, outputs map[string]hcl.Expression
	// calls has the arguments of each module call.
	calls map[string]hclsyntax.Attributes
	// repeated has the resources and calls with a count or for_each, as in "module.web".
	repeated map[string]bool
	// itemOf has the collection behind each reference to each.value, or to the value of a for expression.
	itemOf map[hcl.Expression]hcl.Expression
	tried  []hclsyntax.Expression
}

func readDefinitions(folder string) *definitions {
	d := &definitions{locals: map[string]hcl.Expression{}, outputs: map[string]hcl.Expression{}, calls: map[string]hclsyntax.Attributes{},
		repeated: map[string]bool{}, itemOf: map[hcl.Expression]hcl.Expression{}}
	files, _ := Read(folder)
	for _, f := range files {
		if body, isNative := f.Body.(*hclsyntax.Body); isNative {
			for _, block := range body.Blocks {
				d.add(block)
			}
		}
	}
	return d
}

func (d *definitions) add(block *hclsyntax.Block) {
	arguments, name := block.Body.Attributes, strings.Join(block.Labels, ".")
	switch {
	case block.Type == "locals":
		for name, local := range arguments {
			d.locals[name] = local.Expr
		}
	case block.Type == "output" && arguments["value"] != nil:
		d.outputs[name] = arguments["value"].Expr
	case block.Type == "module":
		d.calls[name], name = arguments, "module."+name
	}
	if arguments["count"] != nil || arguments["for_each"] != nil {
		d.repeated[name] = true
	}
	// An inner for expression is visited after an outer one, so the last collection of a name is taken for the one in scope.
	collections := map[string]hcl.Expression{}
	if each := arguments["for_each"]; each != nil {
		collections["each"] = each.Expr
	}
	_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.ForExpr:
			collections[e.ValVar] = e.CollExpr
		case *hclsyntax.ScopeTraversalExpr:
			if collection := collections[e.Traversal.RootName()]; collection != nil {
				d.itemOf[e] = collection
			}
		case *hclsyntax.FunctionCallExpr:
			if e.Name == "try" || e.Name == "can" {
				d.tried = append(d.tried, e.Args...)
			} else if e.Name == "lookup" && len(e.Args) > 0 {
				d.tried = append(d.tried, e.Args[0])
			}
		}
		return nil
	})
}

// trySearch follows values back to the resources that they hold. It knows a module by its path of calls.
type trySearch struct {
	modules map[string]*definitions
	types   map[string]bool
	seen    map[visit]bool
}

type visit struct {
	module, steps string
	expression    hcl.Expression
}

// anyItem is a step to an item whose key is not a constant text. mostSteps ends a cycle, which engines refuse.
const anyItem, mostSteps = "", 12

// follow notes each resource that may be whole in the part of an expression's value that the steps select.
func (s trySearch) follow(module string, expression hcl.Expression, steps []string) {
	at := visit{module, strings.Join(append([]string{"."}, steps...), "."), expression}
	if s.seen[at] || len(steps) > mostSteps {
		return
	}
	s.seen[at] = true
	follow := func(part hcl.Expression, steps ...[]string) { s.follow(module, part, slices.Concat(steps...)) }
	item := []string{anyItem}
	switch e := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		root, steps := e.Traversal.RootName(), slices.Concat(stepsOf(e.Traversal[1:]), steps)
		if collection := s.modules[module].itemOf[e]; collection == nil {
			s.followReference(module, root, steps)
		} else if root != "each" {
			follow(collection, item, steps)
		} else if first(steps) == "value" {
			follow(collection, item, rest(steps))
		}
	case *hclsyntax.RelativeTraversalExpr:
		follow(e.Source, stepsOf(e.Traversal), steps)
	case *hclsyntax.IndexExpr:
		follow(e.Collection, item, steps)
	case *hclsyntax.SplatExpr:
		if _, isBare := e.Each.(*hclsyntax.AnonSymbolExpr); isBare {
			follow(e.Source, steps)
		} else if each, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok {
			follow(e.Source, item, stepsOf(each.Traversal), rest(steps))
		}
	case *hclsyntax.ParenthesesExpr:
		follow(e.Expression, steps)
	case *hclsyntax.ConditionalExpr:
		follow(e.TrueResult, steps)
		follow(e.FalseResult, steps)
	case *hclsyntax.ForExpr:
		follow(e.ValExpr, rest(steps))
	case *hclsyntax.TupleConsExpr:
		for _, part := range e.Exprs {
			follow(part, rest(steps))
		}
	case *hclsyntax.ObjectConsExpr:
		for _, member := range e.Items {
			if key := Constant(member.KeyExpr); key == anyItem || first(steps) == anyItem || first(steps) == key {
				follow(member.ValueExpr, rest(steps))
			}
		}
	case *hclsyntax.FunctionCallExpr:
		for i, argument := range e.Args {
			switch {
			case i == 0 && slices.Contains([]string{"one", "element", "lookup"}, e.Name):
				follow(argument, item, steps)
			case e.Name != "length" && e.Name != "keys":
				follow(argument, steps)
			}
		}
	}
}

func (s trySearch) followReference(module, root string, steps []string) {
	here, name, steps := s.modules[module], first(steps), rest(steps)
	if here.repeated[root+"."+name] {
		steps = rest(steps)
	}
	switch root {
	case "local":
		s.follow(module, here.locals[name], steps)
	case "var":
		cut := strings.LastIndex(module, ".")
		if path := module[:max(cut, 0)]; module != "" && s.modules[path] != nil && s.modules[path].calls[module[cut+1:]][name] != nil {
			s.follow(path, s.modules[path].calls[module[cut+1:]][name].Expr, steps)
		}
	case "module":
		if path := strings.TrimPrefix(module+"."+name, "."); s.modules[path] != nil {
			for output, value := range s.modules[path].outputs {
				if first(steps) == anyItem || first(steps) == output {
					s.follow(path, value, rest(steps))
				}
			}
		}
	default:
		s.types[root] = s.types[root] || len(steps) == 0
	}
}

func stepsOf(traversal hcl.Traversal) []string {
	steps := make([]string, len(traversal))
	for i, step := range traversal {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			steps[i] = attribute.Name
		} else if index, ok := step.(hcl.TraverseIndex); ok && index.Key.Type() == cty.String {
			steps[i] = index.Key.AsString()
		}
	}
	return steps
}

func first(steps []string) string {
	if len(steps) == 0 {
		return anyItem
	}
	return steps[0]
}

func rest(steps []string) []string { return steps[min(1, len(steps)):] }
