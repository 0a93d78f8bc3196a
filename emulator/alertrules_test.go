package emulator_test

import (
	"strconv"
	"strings"
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/internal/apitest"
	"steady.local/steady/emulator/journal"
)

var (
	alertPolicies = api("monitoring", "v3/projects/demo/alertPolicies")
	logMetrics    = api("logging", "v2/projects/demo/metrics")
)

// alertOn is a policy with one condition of a kind, which has a filter or a query and further members.
func alertOn(kind, text, members string, mistakes ...mistake) strictCase {
	field := "filter"
	if strings.HasSuffix(kind, "QueryLanguage") {
		field = "query"
	}
	return post(alertPolicies, `{"conditions":[{"condition`+kind+`":{"`+field+`":`+strconv.Quote(text)+members+`}}]}`, mistakes...)
}

func alignedBy(aligner, reducer string) string {
	return `,"aggregations":[{"alignmentPeriod":"60s","perSeriesAligner":"ALIGN_` + aligner + `","crossSeriesReducer":"REDUCE_` + reducer + `"}]`
}

const runRequests = `resource.type="cloud_run_revision" AND metric.type="run.googleapis.com/request_count"`

func TestAnAlertNamesAMetricThatExistsAsItIs(t *testing.T) {
	playStrictly(t,
		alertOn("Threshold", runRequests+` AND metric.labels.response_code_class="5xx"`, alignedBy("RATE", "SUM"),
			mistake{"request_count", "container/restart_count", "Cannot find metric"}, mistake{"request_count", "requests", "Cannot find metric"},
			mistake{"run.googleapis.com/request_count", "cloudscheduler.googleapis.com/job/attempt_count", "log-based metric"},
			mistake{"response_code_class", "status", "with the label status"}, mistake{"ALIGN_RATE", "ALIGN_NEXT_OLDER", "cannot be applied"}),
		alertOn("Threshold", `resource.type="cloud_run_revision" metric.type="run.googleapis.com/instance/of_tomorrow" metric.labels.a="b"`, ""),
		alertOn("Threshold", `resource.type="cloudsql_instance_database" metric.type="cloudsql.googleapis.com/database/postgresql/insights/aggregate/latencies"`,
			alignedBy("DELTA", "PERCENTILE_95"), mistake{"ALIGN_DELTA", "ALIGN_PERCENTILE_95", "kind CUMULATIVE"},
			mistake{"REDUCE_PERCENTILE_95", "REDUCE_MAX", "needs values"}, mistake{"_instance", "", "valid combination"}),
		alertOn("Threshold", `resource.type="uptime_url" metric.type="monitoring.googleapis.com/uptime_check/check_passed"`, alignedBy("NEXT_OLDER", "COUNT_FALSE"),
			mistake{"COUNT_FALSE", "MEAN", "they are BOOL"}),
	)
}

func TestAnAlertFitsTheUsersOwnMetric(t *testing.T) {
	const counted = `resource.type="cloud_run_job" metric.type="logging.googleapis.com/user/failures" metric.labels.step="a" metric.labels.log="b"`
	playStrictly(t,
		post(logMetrics, `{"name":"failures","filter":"resource.type=\"cloud_run_job\" (a OR b)","metricDescriptor":{"labels":[{"key":"step"}]},"labelExtractors":{"step":"EXTRACT(labels.a)"}}`),
		alertOn("Threshold", counted, "", mistake{"cloud_run_job", "global", "that metric's is cloud_run_job"}, mistake{"step", "stage", "with the label stage"},
			mistake{"cloud_run_job", "iam_role", "known descriptor"}),
		post(logMetrics, `{"name":"either","filter":"resource.type=\"cloud_run_job\" OR severity=ERROR"}`),
		alertOn("Threshold", `resource.type="global" metric.type="logging.googleapis.com/user/either"`, ""),
		post(api("monitoring", "v3/projects/demo/metricDescriptors"), `{"type":"custom.googleapis.com/tokens","metricKind":"CUMULATIVE","valueType":"INT64"}`,
			mistake{"CUMULATIVE", "DELTA", "not supported for custom"}, mistake{"INT64", "BOOL", "kind GAUGE"}),
		alertOn("Threshold", `resource.type="global" metric.type="custom.googleapis.com/tokens"`, alignedBy("RATE", "SUM"), mistake{"ALIGN_RATE", "ALIGN_SUM", "kind CUMULATIVE"}),
	)
}

func TestOrJoinsOnlyTheLabelsOfOneList(t *testing.T) {
	playStrictly(t,
		alertOn("Threshold", runRequests+` AND (resource.labels.service_name="a" OR resource.labels.service_name="b") AND metric.labels.route="c"`, "",
			mistake{"metric.labels.route", "resource.labels.location", "cannot be mixed"}, mistake{"metric.labels.route", "route", "lefthand side"},
			mistake{"AND metric.type", `OR resource.type=\"cloud_run_job\" AND metric.type`, "a condition for each"}),
	)
}

func TestAnAlertLooksBackAboutADayAtMost(t *testing.T) {
	denominator := `,"denominatorFilter":` + strconv.Quote(runRequests) + `,"denominatorAggregations":[{"perSeriesAligner":"ALIGN_DELTA","alignmentPeriod":"60.0s"}]`
	playStrictly(t,
		alertOn("Absent", runRequests, `,"duration":"84600s"`+alignedBy("RATE", "SUM"),
			mistake{"84600s", "86400s", "23h30m"}, mistake{"60s", "7200s", "together"}, mistake{"60s", "604800s", "at most 25 hours in"}),
		alertOn("Threshold", runRequests, `,"duration":"86400s"`+strings.Replace(alignedBy("SUM", "SUM"), "60s", "86400.0s", 1), mistake{"86400s", "93600s", "24h30m"}),
		alertOn("Threshold", `select_slo_burn_rate("projects/demo/services/a/serviceLevelObjectives/b", "24h")`, "", mistake{"24h", "259200s", "burn rate"}, mistake{"24h", "3d", "burn rate"}),
		alertOn("Threshold", runRequests, alignedBy("DELTA", "SUM")+denominator+`,"forecastOptions":{"forecastHorizon":"3600s"}`,
			mistake{"60.0s", "300s", "numerator's"}, mistake{`DELTA","alignmentPeriod`, `PERCENTILE_50","alignmentPeriod`, "cannot be applied"}, mistake{"3600s", "600s", "between 1h"}),
	)
}

func TestAnAlertsQueryMustParse(t *testing.T) {
	playStrictly(t,
		alertOn("MonitoringQueryLanguage", "fetch cloud_run_revision # a (comment\n| metric 'run.googleapis.com/request_count' | filter a || b | condition val() > 1", `,"duration":"60s"`,
			mistake{"condition val()", "condition_val", "no operation"}, mistake{"| metric", "| fetch a | metric", "no input"}, mistake{"val()", "val(", "pair up"},
			mistake{" | condition val() > 1", "", "end in a condition"}, mistake{"request_count", "error_count", "Cannot find metric"}, mistake{"60s", "30s", "multiple of a minute"}),
		alertOn("PrometheusQueryLanguage", `rate(run_googleapis_com:request_latencies_bucket{a="("}[5m]) / run_googleapis_com:container_instance_count`, `,"alertRule":"Slow"`,
			mistake{"[5m])", "[5m]", "pair up"}, mistake{"instance_count", "restart_count", "is invalid"}, mistake{"Slow", "Too slow", "underscores"}),
		alertOn("PrometheusQueryLanguage", "run_googleapis_com:container_restart_count", `,"disableMetricValidation":true`),
	)
}

func TestADashboardsTilesLieApart(t *testing.T) {
	const group = `{"width":12,"height":8,"widget":{"collapsibleGroup":{}}},{"width":6,"height":4,"widget":{"text":{}}}`
	playStrictly(t, post(api("monitoring", "v1/projects/demo/dashboards"), `{"displayName":"a","dashboardFilters":[{"labelKey":"a","filterType":"RESOURCE_LABEL"}],`+
		`"mosaicLayout":{"columns":12,"tiles":[`+group+`,{"xPos":6,"width":6,"height":4,"widget":{"scorecard":{"timeSeriesQuery":{},"thresholds":[{"value":1}]}}}]}}`,
		mistake{`"xPos":6`, `"xPos":5`, "overlap"}, mistake{`"labelKey":"a",`, "", "label key"}))
}

// Dashboards that Google itself publishes have fields that the discovery document lacks.
func TestAnUnknownFieldOfADashboardIsTheEmulatorsGap(t *testing.T) {
	cloud := must(emulator.New(emulator.Options{Journal: true}))
	apitest.Client{T: t, Transport: cloud}.Call("POST", api("monitoring", "v1/projects/demo/dashboards"), `{"mosaicLayout":{"tiles":[{"x":1}]}}`).Refused(400, "Unknown name")
	same(t, journal.UnknownField, cloud.Journal()[0].Refusal.Kind)
}

func TestAnUptimeCheckGivesItsContentTypeOnce(t *testing.T) {
	playStrictly(t, post(api("monitoring", "v3/projects/demo/uptimeCheckConfigs"), `{"httpCheck":{"requestMethod":"POST","contentType":"USER_PROVIDED","customContentType":"a/b","headers":{"Accept":"a/b"}}}`,
		mistake{"Accept", "content-type", "header"}, mistake{"USER_PROVIDED", "URL_ENCODED", "USER_PROVIDED"}, mistake{`"customContentType":"a/b",`, "", "USER_PROVIDED"}))
}

func TestAnAlertsDocumentationHasLimits(t *testing.T) {
	playStrictly(t, post(alertPolicies, `{"documentation":{"content":"Help","mimeType":"text/markdown","links":[{},{},{}]}}`,
		mistake{"markdown", "plain", "text/markdown"}, mistake{"Help", strings.Repeat("a", 10241), "10,240"}, mistake{"[{}", "[{},{}", "at most 3"}))
}

func TestAQueryOfLogsNamesTheFieldsOfAnEntry(t *testing.T) {
	filter := strconv.Quote(`-- a = b` + "\n" + `http_request.status>=500 labels."a/b"="c = d" resource.labels.id = demo:db -jsonPayload.a=~"^\d+(?:b)" log_id("a")`)
	mistakes := []mistake{
		{"http_request.status", "status", "Field not found: 'status'"}, {"request.status", "request.statusCode", "Field not found: 'statusCode'"},
		{"labels.id", "service_name", "has type, labels"}, {"(?:b)", "(?!b)", "look ahead"}, {"^", "*", "any text"},
	}

	playStrictly(t,
		post(logMetrics, `{"name":"a/b","filter":`+filter+`}`, append(mistakes, mistake{"a/b", "a b", "only letters"})...),
		post(alertPolicies, `{"alertStrategy":{"notificationRateLimit":{"period":"300s"}},"conditions":[{"conditionMatchedLog":{"filter":`+filter+`,"labelExtractors":{"a":"EXTRACT(trace)"}}}]}`,
			append(mistakes, mistake{"EXTRACT(trace)", "trace", "must be EXTRACT"})...),
	)
}

func TestALogBasedDistributionTakesOneValueIntoGrowingBuckets(t *testing.T) {
	const buckets = `"exponentialBuckets":{"numFiniteBuckets":9,"growthFactor":1.5,"scale":1}`
	extractor := strconv.Quote(`REGEXP_EXTRACT(labels."a,b", "took \\((\\d+)(?:ms|s)")`)

	playStrictly(t, post(logMetrics, `{"name":"it","filter":"a","metricDescriptor":{"valueType":"DISTRIBUTION"},"valueExtractor":`+extractor+`,"bucketOptions":{`+buckets+`}}`,
		mistake{"(?:", "(", "exactly one capture group"}, mistake{extractor, `"CAST(EXTRACT(trace) AS INT64)"`, "no other function"},
		mistake{extractor, `"EXTRACT(trace) * 1000"`, "no other function"}, mistake{extractor, `"EXTRACT(latency)"`, "Field not found"},
		mistake{"1.5", "1", "growthFactor: must be above 1"}, mistake{buckets, `"linearBuckets":{"numFiniteBuckets":9}`, "width: must be above 0"},
		mistake{buckets, `"explicitBuckets":{"bounds":[1,0.5]}`, "increasing"},
		mistake{`"valueType"`, `"labels":[` + strings.Repeat(`{"key":"a"},`, 10) + `{"key":"a"}],"valueType"`, "at most 10"}))
}

func TestABudgetTellsOnlyChannelsOfEmail(t *testing.T) {
	channels := api("monitoring", "v3/projects/demo/notificationChannels")
	playStrictly(t,
		post(channels, `{"name":"mail","type":"email","labels":{"email_address":"a@example.com"}}`),
		post(channels, `{"name":"phone","type":"sms","labels":{"number":"+15555550100"}}`),
		post(api("billingbudgets", "v1/billingAccounts/000000-000000-000000/budgets"), `{"displayName":"All","amount":{"specifiedAmount":{"units":"1"}},"budgetFilter":{},`+
			`"thresholdRules":[{"thresholdPercent":1,"spendBasis":"FORECASTED_SPEND"}],"notificationsRule":{"monitoringNotificationChannels":["projects/demo/notificationChannels/mail"]}}`,
			mistake{"/mail", "/phone", "of the type sms"}, mistake{"All", strings.Repeat("a", 61), "60 characters"},
			mistake{"{},", `{"customPeriod":{"startDate":{"year":2030}}},`, "forecast"}, mistake{"{},", `{"labels":{"a":["b"],"c":["d"]}},`, "one label"}),
	)
}

func TestAMetricIsNotTakenForOneWhoseNameItStartsWith(t *testing.T) {
	playStrictly(t, post(api("monitoring", "v3/projects/demo/alertPolicies"), `{"displayName":"a","combiner":"OR","conditions":[{"displayName":"a","conditionThreshold":`+
		`{"filter":"metric.type=\"kubernetes.io/node_pool/status\" resource.type=\"k8s_node_pool\"","comparison":"COMPARISON_GT","duration":"60s"}}]}`,
		mistake{"node_pool/status", "node/status_condition", "valid combination"}))
}

func TestAnUptimeCheckIsForAKnownTypeOfResource(t *testing.T) {
	playStrictly(t, post(api("monitoring", "v3/projects/demo/uptimeCheckConfigs"), `{"monitoredResource":{"type":"uptime_url","labels":{"host":"a.example"}}}`,
		mistake{"uptime_url", "uptime-url", "must be one of"}))
}
