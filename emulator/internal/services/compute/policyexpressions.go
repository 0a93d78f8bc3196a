package compute

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/emulator/internal/platform"
)

// This file has what strict mode refuses in the expression of a security policy's rule
// (cloud.google.com/armor/docs/rules-language-reference).

var (
	// unsupported matches what CEL or other firewalls have and Cloud Armor's language lacks: the operator in, and some attributes and
	// functions.
	unsupported = regexp.MustCompile(`\sin\s|\brequest\.headers\.(contains|get)\b|` +
		`\brequest\.(host|url|uri|ip|header|user_agent|query_params|query_string|cookies|size|body_size|content_length|protocol)\b|` +
		`\borigin\.(country|country_code|region|geo|user_agent)\b|\.(toLowerCase|toLower|lowerAscii|toUpperCase|includes|match|length)\(`)
	// ruleSet finds a preconfigured set of rules, as its family, its version and its channel.
	ruleSet = regexp.MustCompile(`evaluatePreconfigured(?:Waf|Expr)\(\s*['"]([-\w]+?)(-v\d+)?(-stable|-canary)?['"]`)
	// ruleFamilies are the families of version 3.3, which is complete (cloud.google.com/armor/docs/waf-rules).
	ruleFamilies = strings.Fields("sqli xss lfi rfi rce methodenforcement scannerdetection protocolattack php sessionfixation java nodejs")
	// misnamedFamily matches the names that people make up for those families.
	misnamedFamily = regexp.MustCompile(`^(sql|sql-?injection|owasp.*|(method|scanner|protocol|session)[-_]\w+|scanner|log4j|csrf)$`)
	// testedRange finds the range in a call of inIpRange.
	testedRange = regexp.MustCompile(`inIpRange\([\w.\s]+,\s*['"]([^'"]*)['"]\s*\)`)
)

// checkExpression refuses an expression that Cloud Armor cannot compile.
func checkExpression(r *platform.Refusals, expression string) {
	const field = "rules.expression"
	bare := platform.Unquoted(expression)
	r.Add(platform.CheckCEL(field, expression))
	checkPatterns(r, expression)
	r.If(len(logicalOperator.FindAllString(bare, -1)) >= 5, field, "An expression can have at most 5 subexpressions.")
	r.If(len(expression) > 2048, field, "An expression can have at most 2048 characters.")
	r.If(unsupported.MatchString(bare), field, "The rules language has no '%s'.", strings.TrimSpace(unsupported.FindString(bare)))

	for _, set := range ruleSet.FindAllStringSubmatch(expression, -1) {
		family, version, channel := set[1], set[2], set[3]
		isKnown := slices.Contains(ruleFamilies, family)
		isMisspelt := (isKnown && channel == "") || (!isKnown && version == "-v33") || misnamedFamily.MatchString(family)
		r.If(isMisspelt, field, "%s is not a valid preconfigured expression set. A set is such as sqli-v33-stable.", family+version+channel)
	}
	checkTuning(r, expression)
	for _, call := range testedRange.FindAllStringSubmatch(expression, -1) {
		r.If(!isAddressOrRange(call[1]), field, "inIpRange takes one IP address or range.")
	}
}

var (
	// tunedCall finds a call of a preconfigured set of rules that has a map of options, as the function and the map's entries.
	tunedCall   = regexp.MustCompile(`evaluatePreconfigured(Waf|Expr)\(\s*['"][^'"]*['"]\s*,\s*\{([^}]*)\}`)
	optionName  = regexp.MustCompile(`['"](\w+)['"]\s*:`)
	sensitivity = regexp.MustCompile(`['"]sensitivity['"]\s*:\s*(\d+)`)
	wafOptions  = []string{"sensitivity", "opt_in_rule_ids", "opt_out_rule_ids"}
)

// checkTuning refuses options that a preconfigured set of rules does not take.
func checkTuning(r *platform.Refusals, expression string) {
	const field = "rules.expression"
	for _, call := range tunedCall.FindAllStringSubmatch(expression, -1) {
		function, options := call[1], call[2]
		// The source is chandranakkalakunta/sport-slot-reservation 332a3cd.
		r.If(function == "Expr", field, "evaluatePreconfiguredExpr takes no map of options. Call evaluatePreconfiguredWaf.")

		for _, name := range optionName.FindAllStringSubmatch(options, -1) {
			r.If(!slices.Contains(wafOptions, name[1]), field, "evaluatePreconfiguredWaf has no option %s. It has %s.", name[1], strings.Join(wafOptions, ", "))
		}

		optsIn := strings.Contains(options, "opt_in_rule_ids")
		r.If(optsIn && strings.Contains(options, "opt_out_rule_ids"), field, "opt_in_rule_ids and opt_out_rule_ids exclude each other.")
		if given := sensitivity.FindStringSubmatch(options); given != nil {
			level, _ := strconv.Atoi(given[1]) // The pattern has checked it.
			r.If(level > 4, field, "The sensitivity must be between 0 and 4.")
			r.If(optsIn && level > 0, field, "opt_in_rule_ids needs the sensitivity 0.")
		}
	}
}

var (
	// matchedPattern finds the regular expression in a call of matches.
	matchedPattern = regexp.MustCompile(`\.matches\(\s*(?:'([^']*)'|"([^"]*)")\s*\)`)
	lookaround     = regexp.MustCompile(`\(\?<?[=!]`)
)

// checkPatterns refuses a regular expression that looks ahead or behind, which RE2 cannot, or that has a capture group.
func checkPatterns(r *platform.Refusals, expression string) {
	const field = "rules.expression"
	for _, call := range matchedPattern.FindAllStringSubmatch(expression, -1) {
		text := strings.ReplaceAll(call[1]+call[2], `\\`, `\`) // A quoted string doubles each backslash.
		pattern, err := regexp.Compile(text)
		r.If(err != nil && lookaround.MatchString(text), field, "A regular expression cannot look ahead or behind. Negate a second call of matches.")
		r.If(err == nil && pattern.NumSubexp() > 0, field, "A regular expression cannot have a capture group. Write (?:...).")
	}
}
