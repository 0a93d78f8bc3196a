package tfmodule

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// PassedToTry returns a test of whether a root module, or a module that it uses, passes a whole resource of some type
// to try, as in try(google_storage_bucket.it[0], null). The modules are read when the test is first used.
func PassedToTry(dir string, getenv func(string) string) func(typeName string) bool {
	types := sync.OnceValue(func() map[string]bool { return typesPassedToTry(dir, getenv) })
	return func(typeName string) bool { return types()[typeName] }
}

// typesPassedToTry passes over what it cannot read, which the engine reports.
func typesPassedToTry(dir string, getenv func(string) string) map[string]bool {
	folders, _ := InstalledModules(dir, getenv)
	types, read := map[string]bool{}, map[string]bool{}
	for _, folder := range folders {
		if read[folder] {
			continue
		}
		read[folder] = true
		files, _ := Read(folder)
		search := trySearch{types: types, locals: map[string]hcl.Expression{}}
		for _, f := range files {
			search.addLocals(f)
		}
		for _, f := range files {
			if body, isNative := f.Body.(*hclsyntax.Body); isNative {
				_ = hclsyntax.VisitAll(body, search.visit)
			}
		}
	}
	return types
}

// trySearch is the search of one module.
type trySearch struct {
	types map[string]bool
	// locals are the local values that have not been followed yet.
	locals map[string]hcl.Expression
}

func (s trySearch) addLocals(f File) {
	for _, block := range Blocks(f.Body, "locals") {
		attributes, _ := block.Body.JustAttributes()
		for name, attribute := range attributes {
			s.locals[name] = attribute.Expr
		}
	}
}

func (s trySearch) visit(node hclsyntax.Node) hcl.Diagnostics {
	if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "try" {
		s.follow(call)
	}
	return nil
}

// follow notes each resource that an expression's value may hold whole. An attribute of a resource is not that.
func (s trySearch) follow(expression hcl.Expression) {
	var parts []hclsyntax.Expression
	switch e := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		s.followReference(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		if !namesAttribute(e.Traversal) {
			s.follow(e.Source)
		}
	case *hclsyntax.SplatExpr:
		if _, isBare := e.Each.(*hclsyntax.AnonSymbolExpr); isBare {
			s.follow(e.Source)
		}
	case *hclsyntax.IndexExpr:
		s.follow(e.Collection)
	case *hclsyntax.ParenthesesExpr:
		s.follow(e.Expression)
	case *hclsyntax.ConditionalExpr:
		parts = append(parts, e.TrueResult, e.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		parts = e.Args
	case *hclsyntax.TupleConsExpr:
		parts = e.Exprs
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			parts = append(parts, item.ValueExpr)
		}
	}
	for _, part := range parts {
		s.follow(part)
	}
}

func (s trySearch) followReference(reference hcl.Traversal) {
	if len(reference) < 2 || namesAttribute(reference[2:]) {
		return
	}
	name, _ := reference[1].(hcl.TraverseAttr)
	switch root := reference.RootName(); root {
	case "local":
		definition := s.locals[name.Name]
		delete(s.locals, name.Name)
		s.follow(definition)
	case "var", "module", "data", "each", "count", "path":
	default:
		s.types[root] = true
	}
}

func namesAttribute(steps hcl.Traversal) bool {
	return slices.ContainsFunc(steps, func(step hcl.Traverser) bool {
		_, isAttribute := step.(hcl.TraverseAttr)
		return isAttribute
	})
}
