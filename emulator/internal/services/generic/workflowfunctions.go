package generic

import (
	"regexp"
	"slices"
	"strings"
)

// This file checks the functions and the operators that a workflow uses. The rules are from
// cloud.google.com/workflows/docs/reference/stdlib/overview and syntax/expressions.

// workflowLibrary has the functions of each module of the standard library, in November 2026.
var workflowLibrary = map[string]string{
	"base64": "decode encode", "events": "await_callback create_callback_endpoint", "hash": "compute_checksum compute_hmac",
	"http": "delete get patch post put request default_retry_predicate default_retry_predicate_non_idempotent",
	"json": "decode encode encode_to_string", "list": "concat prepend", "map": "delete get merge merge_nested", "math": "abs floor max min",
	"sys": "get_env log now sleep sleep_until", "time": "format parse", "uuid": "generate",
	"text": "decode encode find_all find_all_regex match_regex replace_all replace_all_regex split substring to_lower to_upper url_decode url_encode url_encode_plus",
}

var (
	// workflowHelpers are the functions that are in no module, and the keywords that a parenthesis may follow.
	workflowHelpers = strings.Fields("bool default double get_type if int keys len string and or not in")

	functionCall     = regexp.MustCompile(`\b([A-Za-z_][\w.]*)\(`)
	blockingFunction = regexp.MustCompile(`^(http\.(delete|get|patch|post|put|request)|sys\.(log|sleep|sleep_until))$`)
	// borrowedOperator matches an operator that other languages have, and Workflows lacks.
	borrowedOperator = regexp.MustCompile(`&&|\|\||\?`)
)

// checkExpression checks an expression less its quoted texts.
func (w *routine) checkExpression(bare string, line int) {
	operator := borrowedOperator.FindString(bare)
	w.If(operator != "", sourceField, "parse error: there is no operator %s, as on line %d. Write and, or, if() or default().", operator, line)

	for _, call := range functionCall.FindAllStringSubmatch(bare, -1) {
		w.If(blockingFunction.MatchString(call[1]), sourceField, "failed to build: %s cannot be used in an expression, as on line %d. Call it in a step.", call[1], line)
		w.calls = append(w.calls, call[1])
	}
}

// checkFunction refuses a name that is called, and is neither a subworkflow nor in the standard library. A connector's name passes.
func (w *routine) checkFunction(name string) {
	module, function, isInModule := strings.Cut(name, ".")
	if !isInModule {
		w.If(!slices.Contains(workflowHelpers, strings.ToLower(name)) && w.routines[name] == nil, sourceField, "failed to build: the subworkflow %s does not exist.", name)
		return
	}

	if functions := strings.Fields(workflowLibrary[module]); len(functions) > 0 {
		w.If(!slices.Contains(functions, function), sourceField, "failed to build: there is no function %s. The module has %s.", name, strings.Join(functions, ", "))
	}
}
