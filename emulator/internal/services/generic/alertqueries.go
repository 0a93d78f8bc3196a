package generic

import (
	"regexp"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in an alert's query, in MQL or in PromQL. No query is parsed: patterns find the commonest errors
// of syntax, and the metrics that it names.

var (
	// inQuery matches the quoted texts and the comments in a query of either language.
	inQuery      = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|` + "`[^`]*`" + `|#[^\n]*`)
	queryComment = regexp.MustCompile(`(?m)^\s*#.*`)

	// comparedOperation finds an operation that is written as if it were a value, as in "| condition_val > 3".
	comparedOperation = regexp.MustCompile(`(?:^|[^|])\|\s*(\w+)\s*[<>]`)
	pipedFetch        = regexp.MustCompile(`\|\s*fetch\s`)
	// verdict matches anything that can give a query the Boolean column that an alert needs.
	verdict = regexp.MustCompile(`[<>=]|\b(condition|absent_for|gt|ge|lt|le|eq|ne|true|false|not)\b`)
	// queriedMetric finds the type of a metric in MQL. That of a resource, such as pubsub.googleapis.com/Topic, has a capital.
	queriedMetric = regexp.MustCompile(`(?:\bmetric|::)\s*['"]?([a-z]+\.googleapis\.com/[a-z][-\w./]*)`)

	// prometheusMetric finds the service and the name of one of Google's metrics, as PromQL writes them.
	prometheusMetric = regexp.MustCompile(`\b([a-z]+)_googleapis_com:(\w+)`)
	histogramPart    = regexp.MustCompile(`_(bucket|count|sum)$`)
	prometheusLabel  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// checkBrackets refuses a query, less its quoted texts and its comments, in which a bracket of any kind is not closed.
func checkBrackets(r *platform.Refusals, field, bare string) {
	for _, pair := range []string{"()", "[]", "{}"} {
		r.If(strings.Count(bare, pair[:1]) != strings.Count(bare, pair[1:]), field, "The query cannot be parsed: its brackets %s do not pair up.", pair)
	}
}

// checkMQL follows cloud.google.com/monitoring/mql/reference and mql/alerts, LuisMedinaG/mbgc's commit 82ef57a, and erouska-backend's
// pull 185.
func checkMQL(c *resource.Call, r *platform.Refusals, field, query string) {
	bare := inQuery.ReplaceAllString(query, " ")
	checkBrackets(r, field, bare)
	if match := comparedOperation.FindStringSubmatch(bare); match != nil {
		r.Add(platform.Invalid.At(field, "%s is no operation that can be compared. Write a threshold as in \"| condition val() > 1\".", match[1]))
	}
	r.If(pipedFetch.MatchString(bare), field, "fetch takes no input. Put two queries in braces, as in \"{ fetch ...; fetch ... } | ratio\".")
	r.If(!verdict.MatchString(bare), field, "An alert's query must end in a condition, such as \"| condition val() > 1\", or in absent_for.")

	for _, match := range queriedMetric.FindAllStringSubmatch(queryComment.ReplaceAllString(query, ""), -1) {
		checkMetricExists(r, field, match[1], builtInMetric(match[1]))
		r.Add(requireLogMetric(c, `metric.type="`+match[1]+`"`))
	}
}

// checkPromQL follows the discovery document. Google looks up a query's metrics unless it is told not to.
func checkPromQL(r *platform.Refusals, at string, condition doc.Object) {
	bare := inQuery.ReplaceAllString(condition.Text("query"), " ")
	checkBrackets(r, at+"query", bare)
	r.If(resource.Duration(condition, "evaluationInterval")%(30*time.Second) != 0, at+"evaluationInterval", "must be a multiple of 30 seconds.")

	rule := condition.Text("alertRule")
	r.If(rule != "" && !prometheusLabel.MatchString(rule), at+"alertRule", "must be letters, digits and underscores, and cannot start with a digit.")
	if condition.Bool("disableMetricValidation") {
		return
	}

	for _, match := range prometheusMetric.FindAllStringSubmatch(bare, -1) {
		name := match[1] + "/" + match[2]
		isAbsent := isAbsentInPromQL(name) && isAbsentInPromQL(histogramPart.ReplaceAllString(name, ""))
		r.If(isAbsent, at+"query", "The PromQL metric %s is invalid. Take one from cloud.google.com/monitoring/api/metrics_gcp.", match[0])
	}
}
