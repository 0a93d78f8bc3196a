package generic

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a workflow. The rules are from cloud.google.com/workflows/docs/troubleshooting,
// reference/syntax and use-environment-variables, and from cloud.google.com/workflows/quotas.

const sourceField = "sourceContents"

func workflowRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	variables := o.Body.Object("userEnvVars").Keys()
	r.If(len(variables) > 20, "userEnvVars", "A workflow can have at most 20 variables.")
	for _, name := range variables {
		if strings.HasPrefix(name, "GOOGLE") || strings.HasPrefix(name, "WORKFLOWS") {
			r.Add(platform.Invalid.AtKey("userEnvVars", "The name %s is reserved: none may start with GOOGLE or WORKFLOWS.", name))
		}
	}
	r.Add(c.RequireKey(o.Body.Text("cryptoKeyName"), c.Project.Agent("workflows"), o.Name.In("locations")))

	var document yaml.Node
	source := []byte(o.Body.Text(sourceField))
	err := yaml.Unmarshal(source, &document)
	r.If(len(source) == 0, sourceField, "is required.") // The source is terraform-provider-google's issue 28234.
	r.If(len(source) > 128<<10, sourceField, "must be at most 128 KB.")
	r.If(err != nil && !isParsedByGoogle(source), sourceField, "parse error: the source is not valid YAML. An expression that has a colon must be in single quotes.")
	if err == nil && len(document.Content) == 1 {
		checkRoutines(r, document.Content[0])
	}
}

// plainExpression matches an expression that needs no quotes, since it has no colon before a space.
var plainExpression = regexp.MustCompile(`\$\{([^{}:]|:[^{}\s])*\}`)

// isParsedByGoogle reports whether Workflows takes a source that is not strictly YAML. It takes JSON, and an expression with no quotes
// inside brackets or braces, as in [${database}] (the export workflow of terraform-google-sql-db).
func isParsedByGoogle(source []byte) bool {
	var document yaml.Node
	return json.Valid(source) || yaml.Unmarshal(plainExpression.ReplaceAll(source, []byte("x")), &document) == nil
}

// members returns the values of a YAML mapping by key. It is empty for any other node.
func members(node *yaml.Node) map[string]*yaml.Node {
	found := map[string]*yaml.Node{}
	if node != nil && node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			found[pair[0].Value] = pair[1]
		}
	}
	return found
}

// checkRoutines checks a source, which is either a list of steps, or a mapping of main and its subworkflows.
func checkRoutines(r *platform.Refusals, root *yaml.Node) {
	if root.Kind == yaml.SequenceNode {
		body := &routine{Refusals: r}
		body.steps(root)
		body.resolve()
	}
	// The source is terraform-cdk's issue 1992. Users give a file's name in place of its contents.
	r.If(root.Kind == yaml.ScalarNode, sourceField, "parse error: expected a map of workflows or a sequence of steps, and got a string.")
	if root.Kind != yaml.MappingNode {
		return
	}

	routines := members(root)
	r.If(routines["main"] == nil, sourceField, "parse error: a source that is no list of steps must have a main block.")
	if parameters := members(routines["main"])["params"]; parameters != nil {
		r.If(len(parameters.Content) > 1, sourceField, "parse error: main can have only one parameter. Pass a map.")
	}

	for pair := range slices.Chunk(root.Content, 2) {
		name, parts := pair[0].Value, members(pair[1])
		r.If(pair[1].Kind == yaml.SequenceNode || (len(parts) > 0 && parts["steps"] == nil), sourceField, "parse error: %s must have its steps under the key steps.", name)

		body := &routine{Refusals: r, routines: routines}
		body.declare(parts["params"])
		body.steps(parts["steps"])
		body.resolve()
	}
}

// routine gathers the names that main or a subworkflow defines and uses. It ignores scopes and the order of steps, so it finds only a name
// that is defined nowhere in the routine.
type routine struct {
	*platform.Refusals
	routines                    map[string]*yaml.Node
	stepNames, variables        []string
	jumps, calls, usedVariables []string
}

func (w *routine) steps(list *yaml.Node) {
	if list == nil || list.Kind != yaml.SequenceNode {
		return
	}

	for _, item := range list.Content {
		w.If(item.Kind == yaml.MappingNode && len(item.Content) > 2, sourceField, "parse error: the step on line %d must have its fields indented below its name.", item.Line)
		for name, step := range members(item) {
			w.stepNames = append(w.stepNames, name)
			w.step(step)
		}
	}
}

// otherStepFields are the fields that hold no steps and define no name (cloud.google.com/workflows/docs/reference/syntax/syntax-cheat-sheet).
var otherStepFields = strings.Fields("args return raise condition retry in range shared concurrency_limit exception_policy")

// step reads a step, or a part of one that has a step's fields, such as a branch of a switch.
func (w *routine) step(step *yaml.Node) {
	if step.Kind != yaml.MappingNode {
		return
	}

	for pair := range slices.Chunk(step.Content, 2) {
		switch value := pair[1]; pair[0].Value {
		case "steps", "branches":
			w.steps(value)
		case "for", "parallel", "try", "except":
			w.step(value)
		case "switch":
			for _, branch := range value.Content {
				w.step(branch)
			}
		case "next":
			w.jumps = append(w.jumps, value.Value)
		case "call":
			w.calls = append(w.calls, value.Value)
		case "result", "as", "value", "index":
			w.variables = append(w.variables, value.Value)
		case "assign":
			w.If(len(value.Content) > 50, sourceField, "parse error: the step on line %d has more than 50 assignments.", step.Line)
			w.declare(value)
			w.expressions(value)
		default:
			w.If(!slices.Contains(otherStepFields, pair[0].Value), sourceField, "parse error: a step has no field %s, as on line %d.", pair[0].Value, pair[0].Line)
			w.expressions(value)
		}
	}
}

// declare notes the variables in a list of parameters or of assignments.
func (w *routine) declare(list *yaml.Node) {
	if list == nil {
		return
	}

	for _, item := range list.Content {
		w.variables = append(w.variables, item.Value)
		for target := range members(item) {
			w.variables = append(w.variables, firstWord.FindString(target))
		}
	}
}

var (
	firstWord = regexp.MustCompile(`^\w+`)
	// variableUse matches a name with the members after it, and with the parenthesis that makes it a call, or the colon that makes it a key.
	variableUse = regexp.MustCompile(`(\.\s*)?\b([A-Za-z_]\w*)(?:\.\w+)*(\s*[(:])?`)
	quotedText  = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)
	// builtInNames are the keywords, and the modules that have constants.
	builtInNames = strings.Fields("true false null and or not in http retry sys")
)

func (w *routine) expressions(node *yaml.Node) {
	for _, child := range node.Content {
		w.expressions(child)
	}

	text := strings.TrimSpace(node.Value)
	isCutShort := node.Style == 0 && strings.HasPrefix(text, "${") && !strings.Contains(text, "}")
	w.If(isCutShort, sourceField, "parse error: unterminated expression on line %d. One that has a colon or a # must be in single quotes.", node.Line)
	if !strings.HasPrefix(text, "${") || !strings.HasSuffix(text, "}") {
		return
	}

	w.If(utf8.RuneCountInString(text) > len("${}")+400, sourceField, "parse error: the expression on line %d is longer than 400 characters.", node.Line)
	bare := quotedText.ReplaceAllString(text, " ")
	w.checkExpression(bare, node.Line)
	for _, use := range variableUse.FindAllStringSubmatch(bare, -1) {
		isMember, isCallOrKey := use[1] != "", use[3] != ""
		if !isMember && !isCallOrKey && !slices.Contains(builtInNames, strings.ToLower(use[2])) {
			w.usedVariables = append(w.usedVariables, use[2])
		}
	}
}

// resolve refuses the first name that is used and not defined.
func (w *routine) resolve() {
	for _, name := range w.jumps {
		isKnown := slices.Contains(w.stepNames, name) || slices.Contains([]string{"end", "break", "continue"}, name)
		w.If(!isKnown, sourceField, "failed to build: next names the step %s, which does not exist.", name)
	}
	for _, name := range w.calls {
		w.checkFunction(name)
	}
	for _, name := range w.usedVariables {
		w.If(!slices.Contains(w.variables, name) && w.routines[name] == nil, sourceField, "failed to build: symbol '%s' is neither a variable nor a sub-workflow name.", name)
	}
}
