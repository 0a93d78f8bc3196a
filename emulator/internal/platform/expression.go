package platform

import (
	"regexp"
	"strings"
)

var (
	// InFilter matches the quoted strings and the comments in a filter, and inCEL those in an expression of the Common Expression Language
	// (CEL).
	InFilter = regexp.MustCompile(`(?s)"(\\.|[^"\\])*"|(^|\s)--[^\n]*`)
	inCEL    = regexp.MustCompile(`(?s)\b[rR]"[^"]*"|\b[rR]'[^']*'|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|//[^\n]*`)
	// notCEL matches syntax from other languages that CEL lacks: a single equals sign, and the operators AND and OR as words.
	notCEL = regexp.MustCompile(`[^=!<>]=[^=]|\s(AND|OR|and|or)\s`)
)

// CheckFilter refuses a filter of Logging, Monitoring or Pub/Sub in which a quote or a parenthesis is not closed.
func CheckFilter(field, filter string) error {
	if !isBalanced(InFilter.ReplaceAllString(filter, " "), `"`) {
		return Invalid.At(field, "Unparseable filter: a quote or a parenthesis is not closed.")
	}
	return nil
}

// CheckCEL refuses the commonest errors of syntax in an expression of the Common Expression Language.
func CheckCEL(field, expression string) error {
	bare := Unquoted(expression)
	if !isBalanced(bare, `"'`) || notCEL.MatchString(bare) {
		return Invalid.At(field, "The expression does not compile: check its quotes and parentheses, and write ==, && and ||.")
	}
	return nil
}

// Unquoted returns an expression of the Common Expression Language less its quoted texts and its comments.
func Unquoted(expression string) string { return inCEL.ReplaceAllString(expression, " ") }

// isBalanced reports whether every quote and parenthesis is closed, in an expression from which the quoted strings have been removed.
func isBalanced(bare, quotes string) bool {
	return !strings.ContainsAny(bare, quotes) && strings.Count(bare, "(") == strings.Count(bare, ")")
}
