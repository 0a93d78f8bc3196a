package invent

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"steady.local/steady/internal/engine/config"
)

// TypeOf returns a variable's type. That is dynamic if it has none, or a malformed one, which the engine reports.
func TypeOf(variable config.Variable) cty.Type {
	if declared := variable.Attribute("type"); declared != nil {
		if t, _, diagnostics := typeexpr.TypeConstraintWithDefaults(declared.Expr); !diagnostics.HasErrors() {
			return t
		}
	}
	return cty.DynamicPseudoType
}

// Typed returns a value as the engine hands it to a configuration: in the variable's type, and with the defaults of its optional
// attributes. A value that does not fit the type is returned as it is.
func Typed(variable config.Variable, v cty.Value) cty.Value {
	declared := variable.Attribute("type")
	if declared == nil {
		return v
	}
	t, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(declared.Expr)
	if diagnostics.HasErrors() {
		return v
	}

	if defaults != nil {
		v = defaults.Apply(v)
	}
	if converted, err := convert.Convert(v, t); err == nil {
		return converted
	}
	return v
}

// Variable makes up a value for a variable. It first tries values that the variable's name and use suggest, and then constants from its
// validations. If none passes the validations it returns the first, so the caller must remove them from the copy.
func (m *Maker) Variable(name string, variable config.Variable, s *Shape) cty.Value {
	place := "var." + name
	likeliest := m.Value(place, s, TypeOf(variable))

	var others []cty.Value
	for _, text := range m.texts(place, s) {
		others = append(others, cty.StringVal(text))
	}
	var mentioned []cty.Value
	for _, condition := range conditionsOf(variable) {
		mentioned = append(mentioned, mentionedIn(condition)...)
	}
	others = slices.Concat(others, joined(others[0].AsString(), mentioned), mentioned)

	candidates := []cty.Value{likeliest}
	for _, other := range others {
		if likeliest.Type().IsTupleType() {
			other = cty.TupleVal([]cty.Value{other})
		}
		candidates = append(candidates, other)
	}
	if at := slices.IndexFunc(candidates, func(v cty.Value) bool { return IsValid(name, variable, v) }); at >= 0 {
		return candidates[at]
	}
	return likeliest
}

// joined returns candidates that have each constant from the validations as a suffix or a prefix of a likely value. A validation often
// checks only one end of a string, such as an image's digest.
func joined(likely string, mentioned []cty.Value) []cty.Value {
	var texts []cty.Value
	for _, v := range mentioned {
		if v.Type() == cty.String && affix.MatchString(v.AsString()) {
			texts = append(texts, cty.StringVal(likely+v.AsString()), cty.StringVal(v.AsString()+likely))
		}
	}
	return texts
}

// affix matches a text that cannot stand alone, since it starts or ends with a separator.
var affix = regexp.MustCompile(`^[-_.:/@]|[-_.:/@]$`)

func conditionsOf(variable config.Variable) []hclsyntax.Expression {
	var conditions []hclsyntax.Expression
	validations, _ := variable.Nested("validation")
	for _, validation := range validations {
		if condition := validation.Attribute("condition"); condition != nil {
			conditions = append(conditions, config.Native(condition.Expr))
		}
	}
	return conditions
}

// functions are the HCL functions that validations use most. A validation that calls any other cannot be evaluated here.
var functions = map[string]function.Function{
	"can": tryfunc.CanFunc, "try": tryfunc.TryFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "contains": stdlib.ContainsFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "trimspace": stdlib.TrimSpaceFunc, "substr": stdlib.SubstrFunc, "split": stdlib.SplitFunc,
	"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
	"length": function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.DynamicPseudoType}}, Type: function.StaticReturnType(cty.Number),
		Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
			if arguments[0].Type() == cty.String {
				return stdlib.Strlen(arguments[0])
			}
			return stdlib.Length(arguments[0])
		},
	}),
}

func textTest(test func(text, part string) bool) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.String}}, Type: function.StaticReturnType(cty.Bool),
		Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.BoolVal(test(arguments[0].AsString(), arguments[1].AsString())), nil
		},
	})
}

// IsValid reports whether a value has a variable's type, and fails none of its validations that can be evaluated here.
func IsValid(name string, variable config.Variable, v cty.Value) bool {
	typed, err := convert.Convert(v, TypeOf(variable))
	if err != nil {
		return false
	}

	context := &hcl.EvalContext{Functions: functions, Variables: map[string]cty.Value{"var": cty.ObjectVal(map[string]cty.Value{name: typed})}}
	return !slices.ContainsFunc(conditionsOf(variable), func(condition hclsyntax.Expression) bool {
		holds, diagnostics := condition.Value(context)
		return !diagnostics.HasErrors() && holds.RawEquals(cty.False)
	})
}

// mentionedIn returns the constants in a condition. For a regular expression it returns a text that matches.
func mentionedIn(condition hclsyntax.Expression) []cty.Value {
	var found []cty.Value
	_ = hclsyntax.VisitAll(condition, func(node hclsyntax.Node) hcl.Diagnostics { // The function returns none.
		switch e := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if !strings.HasPrefix(e.Name, "regex") || len(e.Args) == 0 {
				return nil
			}
			if pattern, err := syntax.Parse(config.Constant(e.Args[0]), syntax.Perl); err == nil {
				found = append(found, cty.StringVal(sampleOf(pattern, "")))
			}
		case *hclsyntax.LiteralValueExpr:
			if !e.Val.IsNull() && !e.Val.RawEquals(cty.StringVal("")) {
				found = append(found, e.Val)
			}
		}
		return nil
	})
	return found
}

// sampleOf returns a short text that a regular expression matches. It has the word wherever a repeated part, such as [^/]+, accepts that.
func sampleOf(pattern *syntax.Regexp, word string) string {
	if isRepeated := pattern.Op == syntax.OpPlus || pattern.Op == syntax.OpStar; isRepeated && word != "" {
		if fits, _ := regexp.MatchString("^(?:"+pattern.String()+")$", word); fits { // The pattern has been parsed.
			return word
		}
	}

	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return sampleOfClass(pattern.Rune)
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return sampleOf(pattern.Sub[0], word)
	case syntax.OpRepeat:
		return strings.Repeat(sampleOf(pattern.Sub[0], word), pattern.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(sampleOf(part, word))
		}
		return text.String()
	}
	return ""
}

// sampleOfClass returns a character from a regular expression's class, which is given as pairs of bounds. It prefers a letter or a digit.
func sampleOfClass(bounds []rune) string {
	for _, preferred := range "a1A" {
		for pair := range slices.Chunk(bounds, 2) {
			if pair[0] <= preferred && preferred <= pair[1] {
				return string(preferred)
			}
		}
	}
	return string(bounds[:min(1, len(bounds))])
}
