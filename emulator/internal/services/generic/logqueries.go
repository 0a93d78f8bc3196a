package generic

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has what strict mode refuses in a filter of log entries, and in an expression that takes a value from one. The rules are from
// cloud.google.com/logging/docs/view/logging-query-language, and from the description of a log-based metric in the discovery document.

// entryFields has the fields of a log entry, in lower case and with no underscores, since a query may spell them either way. A field
// that has a fixed set of members lists them.
var entryFields = map[string]string{
	"resource": "type labels", "operation": "id producer first last", "sourcelocation": "file line function",
	"httprequest": `requestmethod requesturl requestsize status responsesize useragent remoteip serverip referer latency cachelookup cachehit
		cachevalidatedwithoriginserver cachefillbytes protocol`,
	"jsonpayload": "", "protopayload": "", "textpayload": "", "structpayload": "", "labels": "", "logname": "", "log": "", "severity": "",
	"timestamp": "", "receivetimestamp": "", "insertid": "", "trace": "", "tracesampled": "", "spanid": "", "split": "", "metadata": "",
	"errorgroups": "", "apphub": "", "apphubsource": "", "apphubdestination": "", "otel": "",
}

var (
	// loggedField finds the field of a comparison. It leaves out the operator ":", which a value with no quotes may have in it too.
	loggedField = regexp.MustCompile(`(?:^|[\s(])-?([A-Za-z_][\w.]*)\s*(?:[=<>]|![=~])`)
	// loggedPattern finds a regular expression that a field is matched with.
	loggedPattern = regexp.MustCompile(`[=!]~\s*"((?:\\.|[^"\\])*)"`)
	filterComment = regexp.MustCompile(`(?m)^\s*--.*`)
)

// checkLogFilter refuses a filter that cannot be parsed, or that compares a field which no log entry has.
func checkLogFilter(r *platform.Refusals, field, filter string) {
	r.Add(platform.CheckFilter(field, filter))
	for _, match := range loggedField.FindAllStringSubmatch(platform.InFilter.ReplaceAllString(filter, `""`), -1) {
		checkEntryField(r, field, match[1])
	}
	for _, match := range loggedPattern.FindAllStringSubmatch(filterComment.ReplaceAllString(filter, ""), -1) {
		checkLogPattern(r, field, match[1])
	}
}

// checkEntryField refuses a path, such as resource.label.zone, that starts with a field which no log entry has.
func checkEntryField(r *platform.Refusals, field, path string) {
	names := strings.Split(path, ".")
	plain := strings.Split(strings.ToLower(strings.ReplaceAll(path, "_", "")), ".")

	members, isKnown := entryFields[plain[0]]
	r.If(!isKnown, field, "Field not found: '%s'. A log entry has its own data under jsonPayload, protoPayload or labels.", names[0])
	if members != "" && len(plain) > 1 && plain[1] != "" {
		known := strings.Fields(members)
		r.If(!slices.Contains(known, plain[1]), field, "Field not found: '%s'. A log entry's %s has %s.", names[1], names[0], strings.Join(known, ", "))
	}
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// checkLogPattern refuses a quoted regular expression that looks ahead or behind, or that starts as a glob does. It returns the expression,
// or nil if that does not compile. Other errors pass, since they may come from how Logging reads backslashes.
func checkLogPattern(r *platform.Refusals, field, quoted string) *regexp.Regexp {
	pattern, err := regexp.Compile(unescaper.Replace(quoted))
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		isForeign := slices.Contains([]syntax.ErrorCode{syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrMissingRepeatArgument}, fault.Code)
		r.If(isForeign, field, "The regular expression is not valid in RE2 at %s. RE2 cannot look ahead or behind, and writes .* for any text.", fault.Expr)
	}
	return pattern
}

var (
	plainExtractor   = regexp.MustCompile(`^\s*EXTRACT\s*\(\s*([\w.]*)(?:"[^"]*"|[^"(),])*\)\s*$`)
	patternExtractor = regexp.MustCompile(`(?s)^\s*REGEXP_EXTRACT\s*\(\s*([\w.]*)(?:"[^"]*"|[^"(),])*,\s*(.*\S)\s*\)\s*$`)
)

func checkLabelExtractors(r *platform.Refusals, field string, extractors doc.Object) {
	for _, key := range extractors.Keys() {
		expression, _ := extractors[key].(string)
		checkExtractor(r, field, expression)
	}
}

// checkExtractor refuses an expression that is not one call of EXTRACT or REGEXP_EXTRACT on a field of a log entry.
func checkExtractor(r *platform.Refusals, field, expression string) {
	match := plainExtractor.FindStringSubmatch(expression)
	if match == nil {
		match = patternExtractor.FindStringSubmatch(expression)
	}
	if match == nil {
		r.Add(platform.Invalid.At(field, "The extractor %s must be EXTRACT(field) or REGEXP_EXTRACT(field, regex), with no other function.", expression))
		return
	}

	if match[1] != "" {
		checkEntryField(r, field, match[1])
	}
	if len(match) > 2 && strings.HasPrefix(match[2], `"`) {
		pattern := checkLogPattern(r, field, strings.TrimSuffix(match[2][1:], `"`))
		r.If(pattern != nil && pattern.NumSubexp() != 1, field, "The regular expression in %s must have exactly one capture group. Write (?:...) for any other group.", expression)
	}
}
