package generic

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in an alert policy. The rules are from its discovery document, and from users' reports such
// as terraform-provider-google's issue 7179 and terraform-infra-common's pulls 211, 352, 384 and 401.

var conditionKinds = []string{
	"conditionThreshold", "conditionAbsent", "conditionMatchedLog", "conditionMonitoringQueryLanguage", "conditionPrometheusQueryLanguage", "conditionSql",
}

func alertRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, conditions := o.Body, o.Body.Objects("conditions")
	has := func(kind string) bool {
		return slices.ContainsFunc(conditions, func(condition doc.Object) bool { return condition.Has(kind) })
	}

	r.If(len(conditions) > 6, "conditions", "A policy can have at most 6 conditions.")
	for _, kind := range conditionKinds[2:] {
		r.If(has(kind) && len(conditions) > 1, "conditions", "Alert policies with a %s can only have a single condition.", kind)
	}

	isLimited := body.Has("alertStrategy.notificationRateLimit.period")
	r.If(isLimited && !has("conditionMatchedLog") && !has("conditionSql"), "alertStrategy.notificationRateLimit", "Only log-based alert policies may specify a notification rate limit.")
	r.Add(resource.CheckDuration(body, "alertStrategy.notificationRateLimit.period", 5*time.Minute, 365*resource.Day))
	if resource.Duration(body, "alertStrategy.autoClose") > 0 && !has("conditionPrometheusQueryLanguage") {
		r.Add(resource.CheckDuration(body, "alertStrategy.autoClose", 30*time.Minute, 7*resource.Day))
	}

	prompts := body.Texts("alertStrategy.notificationPrompts") // The source is terraform-provider-google's issue 26444.
	lacksOpened := len(prompts) > 0 && !slices.Contains(prompts, "OPENED")
	r.If(lacksOpened || slices.Contains(prompts, "NOTIFICATION_PROMPT_UNSPECIFIED"), "alertStrategy.notificationPrompts", "must be only OPENED, or OPENED and CLOSED.")

	checkDocumentation(r, body.Object("documentation"))
	for _, strategy := range body.Objects("alertStrategy.notificationChannelStrategy") {
		r.Add(resource.CheckDuration(strategy, "renotifyInterval", 30*time.Minute, resource.Day))
	}
	for _, channel := range body.Texts("notificationChannels") {
		name := c.Name(c.API.Name, channel)
		r.If(name.Collection() != "notificationChannels", "notificationChannels", "'%s' must be of the form projects/PROJECT/notificationChannels/ID.", channel)
	}
	for i, condition := range conditions {
		kinds := slices.DeleteFunc(slices.Clone(conditionKinds), func(kind string) bool { return len(condition.Object(kind)) == 0 })
		r.If(len(kinds) != 1, fmt.Sprintf("conditions[%d]", i), "A condition must be of exactly one kind.")
		for _, kind := range kinds {
			checkCondition(c, r, fmt.Sprintf("conditions[%d].%s.", i, kind), kind, condition.Object(kind))
		}
	}
}

// checkDocumentation refuses what a policy's notifications cannot carry.
func checkDocumentation(r *platform.Refusals, documentation doc.Object) {
	content, format := documentation.Text("content"), documentation.Text("mimeType")
	r.If(content != "" && format != "" && format != "text/markdown", "documentation.mimeType", "must be text/markdown.")
	r.If(len(content) > 10240, "documentation.content", "must be at most 10,240 bytes.")
	r.If(len(documentation.Objects("links")) > 3, "documentation.links", "can have at most 3 entries.")
}

// isSelector matches a filter that selects time series by a function, such as select_slo_burn_rate, and not by a metric.
var isSelector = regexp.MustCompile(`\bselect_\w+\s*\(`).MatchString

// burnWindow finds how far back a burn rate looks.
var burnWindow = regexp.MustCompile(`select_slo_burn_rate\s*\([^,]*,\s*"?(\w+)`)

func checkCondition(c *resource.Call, r *platform.Refusals, at, kind string, condition doc.Object) {
	duration := resource.Duration(condition, "duration")
	r.Add(platform.CheckFilter(at+"filter", condition.Text("filter")))
	r.If(condition.Has("evaluationMissingData") && duration == 0, at+"evaluationMissingData", "Conditions setting evaluation_missing_data must have a non-zero duration.")
	r.If(kind != "conditionPrometheusQueryLanguage" && duration%time.Minute != 0, at+"duration", "must be a multiple of a minute.")

	switch kind {
	case "conditionThreshold":
		checkThreshold(c, r, at, condition)
	case "conditionAbsent":
		checkAbsence(c, r, at, condition)
	case "conditionMatchedLog":
		checkLogFilter(r, at+"filter", condition.Text("filter"))
		checkLabelExtractors(r, at+"labelExtractors", condition.Object("labelExtractors"))
	case "conditionMonitoringQueryLanguage":
		checkMQL(c, r, at+"query", condition.Text("query"))
	case "conditionPrometheusQueryLanguage":
		checkPromQL(r, at, condition)
	}
}

// checkAbsence takes its limits from sourcegraph-public-snapshot's pull 64502, and terraform-infra-common's pull 783.
func checkAbsence(c *resource.Call, r *platform.Refusals, at string, condition doc.Object) {
	checkWatchedSeries(c, r, at, condition)

	duration := resource.Duration(condition, "duration")
	r.If(duration < 2*time.Minute, at+"duration", "must be at least 120s for a condition on absence.")
	r.If(duration > 23*time.Hour+30*time.Minute, at+"duration", "Durations longer than 23h30m are not supported for a condition on absence.")
	r.If(duration+longestAlignment(condition, "aggregations") > alertHorizon, at+"duration", "and the alignment period together must be at most 25 hours.")
}

func checkThreshold(c *resource.Call, r *platform.Refusals, at string, condition doc.Object) {
	values, comparison := checkWatchedSeries(c, r, at, condition), condition.Text("comparison")
	r.If(comparison != "" && comparison != "COMPARISON_LT" && comparison != "COMPARISON_GT", at+"comparison", "only COMPARISON_LT and COMPARISON_GT are supported.")
	r.If(values == distribution, at+"aggregations", "A distribution cannot be compared with a number. Align it with a percentile, such as ALIGN_PERCENTILE_99.")
	r.If(resource.Duration(condition, "duration") > 24*time.Hour+30*time.Minute, at+"duration", "Durations longer than 24h30m are not supported.")
	r.Add(resource.CheckDuration(condition, "forecastOptions.forecastHorizon", time.Hour, 60*time.Hour))

	if filter := condition.Text("denominatorFilter"); filter != "" {
		metric := checkAlertFilter(c, r, at+"denominatorFilter", filter)
		checkAggregations(r, at+"denominatorAggregations.", metric, condition.Objects("denominatorAggregations"))

		above, below := longestAlignment(condition, "aggregations"), longestAlignment(condition, "denominatorAggregations")
		r.If(above > 0 && below > 0 && above != below, at+"denominatorAggregations.alignmentPeriod", "must be the same as the numerator's, %v.", above)
	}
}

// checkWatchedSeries checks the filter and the aggregations of a condition on a threshold or on absence. It returns the type of the
// resulting values, or "" if that is not known.
func checkWatchedSeries(c *resource.Call, r *platform.Refusals, at string, condition doc.Object) (values string) {
	filter := condition.Text("filter")
	checkSeriesFilter(r, at+"filter", filter)
	r.If(!strings.Contains(filter, "resource.type") && !isSelector(filter), at+"filter", "must specify a restriction on \"resource.type\" in the filter.")

	metric := checkAlertFilter(c, r, at+"filter", filter)
	checkWindows(r, at, condition)
	return checkAggregations(r, at+"aggregations.", metric, condition.Objects("aggregations"))
}

// checkAlertFilter checks a filter of a condition or of its denominator, and describes the metric that it names.
func checkAlertFilter(c *resource.Call, r *platform.Refusals, field, filter string) series {
	metric := describeMetric(c, filter)
	checkSeriesFilter(r, field, filter)
	checkComparisons(r, field, filter)
	checkMetricUse(r, field, filter, metric)
	r.If(!strings.Contains(filter, "metric.type") && !isSelector(filter), field, "must specify a restriction on \"metric.type\" in the filter.")

	if name := onlyMatch(metricType, filter); ownMetric.MatchString(name) {
		descriptor := c.Name(c.API.Name, "projects/"+c.Project.Called).Child("metricDescriptors", name)
		r.If(!c.Require(descriptor), "filter", "Cannot find metric(s) that match type = %q.", name)
	}
	return metric
}

// alertHorizon is the furthest that a condition can look back.
const alertHorizon = 25 * time.Hour

// checkWindows refuses a condition that looks too far back. The limits are from the discovery document, and from refusals that users quote.
func checkWindows(r *platform.Refusals, at string, condition doc.Object) {
	r.If(longestAlignment(condition, "aggregations") > alertHorizon, at+"aggregations.alignmentPeriod", "must be at most 25 hours in an alert.")

	window := onlyMatch(burnWindow, condition.Text("filter"))
	lookback, _ := time.ParseDuration(window) // It is zero for a window in days.
	days, _ := strconv.Atoi(strings.TrimSuffix(window, "d"))
	isTooLong := lookback > resource.Day || (strings.HasSuffix(window, "d") && days > 1)
	r.If(isTooLong, at+"filter", "Durations longer than 24h are not supported for a burn rate.")
}

// longestAlignment returns the longest period among a list of aggregations. One that has no aligner has its period ignored.
func longestAlignment(condition doc.Object, list string) (longest time.Duration) {
	for _, aggregation := range condition.Objects(list) {
		if name := aggregation.Text("perSeriesAligner"); name != "" && name != "ALIGN_NONE" {
			longest = max(longest, resource.Duration(aggregation, "alignmentPeriod"))
		}
	}
	return longest
}
