package invent

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/engine/config"
)

// Survey finds the shapes of missing values. Name each one first, and then call Run, which fills in their shapes.
//
// It evaluates every argument, with flows in place of values. So `[for s in local.base.subnets : s.id]` teaches it
// that whatever local.base stands for has a list of subnets, each with an id. It knows the functions in call, and
// loses sight of a value that goes through any other.
type Survey struct {
	// SendsEdition says that hashicorp/google is of a release, such as 5.42, that gives a Cloud SQL instance the edition Enterprise if it
	// names none. Later ones leave that to Google.
	SendsEdition bool

	graph       *Graph
	variables   map[string]*Shape
	blocks      map[blockKey]flow
	expressions map[hclsyntax.Expression]*Shape
	flows       map[*Argument]flow
	known       evaluator
}

// Survey returns a survey in which nothing is missing yet. variables has the values that the root module's variables are known to have.
func (g *Graph) Survey(variables map[string]cty.Value) *Survey {
	return &Survey{
		graph: g, variables: map[string]*Shape{}, blocks: map[blockKey]flow{}, expressions: map[hclsyntax.Expression]*Shape{},
		flows: map[*Argument]flow{}, known: evaluator{g, variables, map[*Argument]cty.Value{}},
	}
}

// Variable marks a variable of the root module as missing, and returns the shape that Run will fill in.
func (s *Survey) Variable(name string) *Shape {
	delete(s.known.variables, name)
	s.variables[name] = &Shape{name: name}
	return s.variables[name]
}

// Block marks a resource or a data source as missing, and returns the shape that Run will fill in for one instance of it.
func (s *Survey) Block(m *config.Module, resource config.Resource) *Shape {
	shape := &Shape{members: map[string]*Shape{}}
	f := flow{shapes: []*Shape{shape}}
	if isRepeated(resource.Definition) {
		f = collectionOf(f)
	}
	s.blocks[blockKey{m, resource.Address}] = f
	return shape
}

// Expression marks an argument's expression, or a part of it, as missing, and returns the shape that Run will fill in.
func (s *Survey) Expression(name string, expression hclsyntax.Expression) *Shape {
	s.expressions[expression] = &Shape{name: name}
	return s.expressions[expression]
}

func isRepeated(d config.Definition) bool {
	return d.Attribute("count") != nil || d.Attribute("for_each") != nil
}

// Run fills in the shapes.
func (s *Survey) Run() {
	for _, a := range s.graph.Arguments {
		f := s.flowOf(a)
		switch {
		case a.Name == "count":
			f.expect(numberForm)
		case a.Name == "for_each":
			f.anyItem()
		case a.Top.Type != "output" && !f.isEmpty():
			f.use(s.useOf(a))
		}
	}
}

func (s *Survey) flowOf(arguments ...*Argument) flow {
	var all flow
	for _, a := range arguments {
		if _, isKnown := s.flows[a]; !isKnown {
			s.flows[a] = flow{} // This ends a cycle.
			s.flows[a] = scope{Survey: s, argument: a}.evaluate(a.expression)
		}
		all = union(all, s.flows[a])
	}
	return all
}

// scope is the context in which a part of an argument's expression is evaluated.
type scope struct {
	*Survey
	argument *Argument
	// names has the variables of the for expressions around the place. The item of a splat has the empty name.
	names map[string]flow
	// mayFail says that an error at the place need not fail the argument, since it is in try, in can or in a branch.
	mayFail bool
}

func (s scope) with(name string, f flow) scope {
	names := map[string]flow{}
	maps.Copy(names, s.names)
	names[name] = f
	s.names = names
	return s
}

func (s scope) evaluate(expression hclsyntax.Expression) flow {
	f := s.evaluateParts(expression)
	if shape := s.expressions[expression]; shape != nil {
		return union(f, flow{shapes: []*Shape{shape}})
	}
	return f
}

func (s scope) evaluateAll(expressions []hclsyntax.Expression) []flow {
	flows := make([]flow, len(expressions))
	for i, expression := range expressions {
		flows[i] = s.evaluate(expression)
	}
	return flows
}

func (s scope) evaluateParts(expression hclsyntax.Expression) flow {
	switch e := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return s.reference(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(s.evaluate(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		s.evaluate(e.Key)
		if key := config.Constant(e.Key); key != "" {
			return s.evaluate(e.Collection).member(key)
		}
		return s.evaluate(e.Collection).anyItem()
	case *hclsyntax.SplatExpr:
		return collectionOf(s.with("", s.evaluate(e.Source).at(0)).evaluate(e.Each))
	case *hclsyntax.AnonSymbolExpr:
		return s.names[""]
	case *hclsyntax.ForExpr:
		return s.loop(e)
	case *hclsyntax.FunctionCallExpr:
		s.mayFail = s.mayFail || e.Name == "try" || e.Name == "can"
		return s.call(e, s.evaluateAll(e.Args))
	case *hclsyntax.TupleConsExpr:
		return collectionOf(union(s.evaluateAll(e.Exprs)...))
	case *hclsyntax.ObjectConsExpr:
		return s.object(e)
	case *hclsyntax.ConditionalExpr:
		s.evaluate(e.Condition).expect(boolForm)
		s.mayFail = true
		return union(s.evaluate(e.TrueResult), s.evaluate(e.FalseResult))
	case *hclsyntax.BinaryOpExpr:
		expectOperand(e.Op, union(s.evaluate(e.LHS), s.evaluate(e.RHS)))
	case *hclsyntax.UnaryOpExpr:
		expectOperand(e.Op, s.evaluate(e.Val))
	case *hclsyntax.ParenthesesExpr:
		return s.evaluate(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.evaluate(e.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		s.evaluate(e.Tuple)
	case *hclsyntax.TemplateExpr:
		s.template(e)
	}
	return flow{}
}

func expectOperand(operation *hclsyntax.Operation, operand flow) {
	switch operation.Impl.Params()[0].Type {
	case cty.Number:
		operand.expect(numberForm)
	case cty.Bool:
		operand.expect(boolForm)
	}
}

func (s scope) loop(e *hclsyntax.ForExpr) flow {
	inner := s.with(e.ValVar, s.evaluate(e.CollExpr).anyItem())
	if e.KeyVar != "" {
		inner = inner.with(e.KeyVar, flow{})
	}

	inner.evaluate(e.KeyExpr).expect(textForm)
	inner.evaluate(e.CondExpr).expect(boolForm)
	return collectionOf(inner.evaluate(e.ValExpr))
}

func (s scope) object(e *hclsyntax.ObjectConsExpr) flow {
	members := map[string]flow{}
	var unnamed flow
	for _, item := range e.Items {
		if name := config.Constant(item.KeyExpr); name != "" {
			members[name] = s.evaluate(item.ValueExpr)
		} else {
			unnamed = union(unnamed, s.evaluate(item.ValueExpr))
		}
	}
	return union(objectOf(members), collectionOf(unnamed))
}

// textBefore guesses what a value is used as from the text before it in a template, such as "serviceAccount:".
var textBefore = map[string]string{
	"serviceAccount:": "service_account", "user:": "email", "group:": "email", "mailto:": "email", "domain:": "domain",
	"projects/": "project", "locations/": "location", "regions/": "region", "https://": "domain",
}

// afterProjectNumber matches what follows the project's number in the address of an account that Google makes.
var afterProjectNumber = regexp.MustCompile(`^(-compute@developer\.|@(cloudbuild|cloudservices)\.|@(gcp-sa-|gs-project-accounts|serverless-robot-prod|gcf-admin-robot))`)

func (s scope) template(e *hclsyntax.TemplateExpr) {
	before := ""
	for i, part := range e.Parts {
		after := ""
		if i+1 < len(e.Parts) {
			after = config.Constant(e.Parts[i+1])
		}
		// The text before a value says what the value is only if no more of the same name follows. In "serviceAccount:${number}-compute@…", for
		// example, the value is only the start of an account's address.
		isWhole := after == "" || !strings.ContainsAny(after[:1], "-.@")

		f := s.evaluate(part).expect(textForm)
		for ending, use := range textBefore {
			if isWhole && strings.HasSuffix(before, ending) {
				f.use(use)
			}
		}
		if afterProjectNumber.MatchString(after) && !slices.ContainsFunc(f.shapes, (*Shape).isProjectID) {
			f.use("project_number")
		}
		if isImagesTag := s.argument.Name == "image" && strings.HasSuffix(before, ":"); isImagesTag {
			f.use(bareName)
		}
		before = config.Constant(part)
	}
}

func (s scope) reference(reference hcl.Traversal) flow {
	root, name, m := reference.RootName(), secondName(reference), s.argument.Module
	if f, isBound := s.names[root]; isBound {
		return traverse(f, reference[1:])
	}
	if collection := s.argument.iterators[root]; collection != nil {
		return traverse(objectOf(map[string]flow{"value": s.flowOf(collection).anyItem()}), reference[1:])
	}

	switch {
	case name == "":
		return flow{}
	case root == "var" && m == s.graph.Root && s.variables[name] != nil:
		return traverse(flow{shapes: []*Shape{s.variables[name]}}, reference[2:])
	case root == "var":
		passed := s.flowOf(s.graph.Inputs(m, name)...)
		expectType(passed, TypeOf(m.Variables[name]))
		return traverse(passed, reference[2:])
	case root == "local":
		return traverse(s.flowOf(s.graph.local(m, name)...), reference[2:])
	case root == "module":
		return s.moduleReference(m.Call(name), reference[2:])
	}

	resource, rest := addrs.ResourceIn(reference)
	return traverse(s.blocks[blockKey{m, resource}], rest)
}

func (s scope) moduleReference(call *config.Call, steps hcl.Traversal) flow {
	outputs := map[string]flow{}
	read := s.graph.outputs(call, steps)
	for _, name := range slices.Sorted(maps.Keys(read)) {
		outputs[name] = s.flowOf(read[name])
	}

	f := objectOf(outputs)
	if call != nil && isRepeated(call.Definition) {
		f = collectionOf(f)
	}
	return traverse(f, steps)
}

func traverse(f flow, steps hcl.Traversal) flow {
	for _, step := range steps {
		if index, isIndex := step.(hcl.TraverseIndex); isIndex && index.Key.Type() == cty.Number {
			f = f.at(positionOf(index.Key))
		} else {
			f = f.member(addrs.NameOf(step))
		}
	}
	return f
}

// expectType notes what a variable's type says of the value that is passed for it.
func expectType(f flow, t cty.Type) {
	switch {
	case f.isEmpty():
		return
	case t == cty.String:
		f.expect(textForm)
	case t == cty.Number:
		f.expect(numberForm)
	case t == cty.Bool:
		f.expect(boolForm)
	case t.IsMapType():
		expectType(f.expect(mapForm).anyItem(), t.ElementType())
	case t.IsCollectionType():
		expectType(f.at(0), t.ElementType())
	case t.IsObjectType():
		for name, member := range t.AttributeTypes() {
			if !t.AttributeOptional(name) {
				expectType(f.member(name), member)
			}
		}
	}
}

// call returns the flow of a function's result, and notes what the function expects of its arguments.
func (s scope) call(e *hclsyntax.FunctionCallExpr, arguments []flow) flow {
	if len(arguments) == 0 {
		return flow{}
	}
	first, last, all := arguments[0], arguments[len(arguments)-1], union(arguments...)
	constant := func(position int) string { return config.Constant(e.Args[min(position, len(e.Args)-1)]) }

	switch e.Name {
	case "try", "coalesce", "sensitive", "nonsensitive":
		return all
	case "lower", "upper", "trimspace", "chomp", "tostring", "trimsuffix":
		return first.expect(textForm)
	case "replace", "trimprefix":
		return first.expect(textForm).startsWith(schemeIn(constant(1)))
	case "startswith":
		first.expect(textForm).startsWith(schemeIn(constant(1)))
	case "regex":
		if !s.mayFail {
			last.expect(textForm).matches(constant(0))
		}
	case "concat", "coalescelist", "setunion", "setintersection", "setsubtract", "tolist", "toset", "distinct", "compact", "sort", "reverse":
		return collectionOf(all.at(0))
	case "flatten":
		return collectionOf(flattened(first.at(0)))
	case "slice", "contains", "index":
		return collectionOf(first.at(0))
	case "chunklist":
		return collectionOf(collectionOf(first.at(0)))
	case "setproduct":
		return collectionOf(collectionOf(all.at(0)))
	case "zipmap":
		first.at(0).expect(textForm)
		return collectionOf(last.at(0))
	case "alltrue", "anytrue":
		first.at(0).expect(boolForm)
	case "sum":
		first.at(0).expect(numberForm)
	case "one":
		return first.at(0)
	case "element":
		return first.at(positionIn(e.Args[len(e.Args)-1]))
	case "join":
		last.at(0).expect(textForm)
	case "merge", "tomap":
		return all.expect(mapForm)
	case "keys", "values":
		return collectionOf(first.expect(mapForm).anyItem())
	case "lookup":
		if key := constant(1); key != "" {
			return first.member(key)
		}
		return first.expect(mapForm).anyItem()
	case "base64decode", "jsondecode", "yamldecode":
		return first.decodedBy(e.Name, "")
	case "split":
		return last.decodedBy(e.Name, constant(0)).expect(listForm)
	case "tonumber", "min", "max", "range", "ceil", "floor":
		all.expect(numberForm)
	case "cidrsubnet", "cidrsubnets":
		first.use("divided_range")
	case "cidrhost", "cidrnetmask":
		first.use("cidr")
	}
	return flow{}
}

// positionIn returns the index that an expression gives, if it is a literal number, and otherwise 0.
func positionIn(expression hclsyntax.Expression) int {
	if literal, isLiteral := expression.(*hclsyntax.LiteralValueExpr); isLiteral && literal.Val.Type() == cty.Number {
		return positionOf(literal.Val)
	}
	return 0
}

func positionOf(number cty.Value) int {
	position, _ := number.AsBigFloat().Int64()
	return int(min(position, longestList))
}

// schemeIn finds the start of a URI, such as gs://, in a text or a pattern.
var schemeIn = regexp.MustCompile(`[a-z][a-z0-9]*://`).FindString

// flattened returns the items of a list's items, where those are lists.
func flattened(item flow) flow {
	nested := union(item.items...)
	item.items = nil
	return union(item, nested)
}
