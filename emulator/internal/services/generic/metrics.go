package generic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file describes the metrics that alerts most often use (cloud.google.com/monitoring/api/metrics_gcp, metrics_kubernetes), and
// checks how a filter and its aggregations use one. A metric that it lacks passes every check.

// These are the kinds of a metric, and the types of its values. INT64 and DOUBLE are both numeric.
const (
	gauge, delta, cumulative       = "GAUGE", "DELTA", "CUMULATIVE"
	numeric, boolean, distribution = "INT64 or DOUBLE", "BOOL", "DISTRIBUTION"
)

// series is the kind and the type of a metric's values. It is zero if they are not known.
type series struct{ kind, values string }

// knownMetric describes the metrics whose types, less ".googleapis.com", match a pattern.
type knownMetric struct {
	pattern *regexp.Regexp
	series
}

// whole compiles a pattern that must match all of a text.
func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }

// knownMetrics is compiled at its first use, so that the emulator starts quickly.
var knownMetrics = sync.OnceValue(func() []knownMetric {
	return []knownMetric{
		{whole(`(run|cloudfunctions|loadbalancing|pubsub|serviceruntime)/.*(latencies|/utilizations|execution_times|user_memory_bytes)`), series{delta, distribution}},
		{whole(`run/container/max_request_concurrencies|cloudtasks/queue/task_attempt_delays|appengine/http/server/response_latencies`), series{delta, distribution}},
		{whole(`(run|cloudfunctions|loadbalancing|pubsub|storage|cloudtasks|serviceruntime)/.*(request|execution|attempt|message)_count`), series{delta, numeric}},
		{whole(`run/container/billable_instance_time|appengine/http/server/response_count|compute/instance/uptime`), series{delta, numeric}},
		{whole(`(cloudsql|compute|pubsub|run|cloudfunctions)/.*/(utilization|num_undelivered_messages|oldest_unacked_message_age|instance_count|active_instances)`), series{gauge, numeric}},
		{whole(`cloudsql/database/(up|network/connections|postgresql/num_backends|disk/bytes_used)|cloudtasks/queue/depth|storage/storage/(total_bytes|object_count)`), series{gauge, numeric}},
		{whole(`redis/(stats/memory/(maxmemory|usage|\w+_ratio)|clients/connected)|kubernetes\.io/(container|node|pod)/\w+/(\w*utilization|used_bytes)`), series{gauge, numeric}},
		{whole(`kubernetes\.io/(container/restart_count|(container|node)/cpu/core_usage_time|(pod|node)/network/\w+_bytes_count)`), series{cumulative, numeric}},
		{whole(`monitoring/uptime_check/(request_latency|time_until_ssl_cert_expires)`), series{gauge, numeric}},
		{whole(`monitoring/uptime_check/check_passed|serviceruntime/quota/exceeded`), series{gauge, boolean}},
	}
})

var metricType = regexp.MustCompile(`metric\.type\s*=\s*"([^"]+)"`)

// onlyMatch returns what a pattern's group matches in a filter, if it matches exactly once.
func onlyMatch(pattern *regexp.Regexp, filter string) string {
	if matches := pattern.FindAllStringSubmatch(filter, 2); len(matches) == 1 {
		return matches[0][1]
	}
	return ""
}

// describeMetric describes the metric that a filter names. A log-based metric is described by what was stored for it.
func describeMetric(c *resource.Call, filter string) series {
	name := strings.Replace(onlyMatch(metricType, filter), ".googleapis.com", "", 1)
	if id, isLogBased := strings.CutPrefix(name, "logging/user/"); isLogBased {
		stored := c.Stored(c.Name("logging", "projects/"+c.Project.Called).Child("metrics", id))
		if stored == nil || stored.Assumed || stored.Body.Text("metricDescriptor.metricKind") != delta {
			return series{}
		}
		if stored.Body.Text("metricDescriptor.valueType") == distribution {
			return series{delta, distribution}
		}
		return series{delta, numeric}
	}

	for _, known := range knownMetrics() {
		if known.pattern.MatchString(name) {
			return known.series
		}
	}
	return series{}
}

// aligner says which metrics an aligner takes, and the type of its results if that is another. The facts are from the descriptions of
// the enumeration in the discovery document.
type aligner struct {
	kinds, takes []string
	gives        string
}

var (
	statistic  = aligner{kinds: []string{gauge, delta}, takes: []string{numeric}}
	percentile = aligner{[]string{gauge, delta}, []string{distribution}, numeric}
	tally      = aligner{[]string{gauge}, []string{boolean}, numeric}

	aligners = map[string]aligner{
		"ALIGN_DELTA": {kinds: []string{delta, cumulative}, takes: []string{numeric, distribution}},
		"ALIGN_RATE":  {kinds: []string{delta, cumulative}, takes: []string{numeric}},
		"ALIGN_SUM":   {kinds: []string{gauge, delta}, takes: []string{numeric, distribution}},
		"ALIGN_COUNT": {[]string{gauge, delta}, []string{numeric, boolean}, numeric},
		"ALIGN_MIN":   statistic, "ALIGN_MAX": statistic, "ALIGN_MEAN": statistic, "ALIGN_STDDEV": statistic,
		"ALIGN_COUNT_TRUE": tally, "ALIGN_COUNT_FALSE": tally, "ALIGN_FRACTION_TRUE": tally,
		"ALIGN_PERCENTILE_99": percentile, "ALIGN_PERCENTILE_95": percentile, "ALIGN_PERCENTILE_50": percentile, "ALIGN_PERCENTILE_05": percentile,
	}
)

// checkAggregations refuses an aligner or a reducer that does not fit a metric. It returns the type of the resulting values, or "" if that
// is not known.
func checkAggregations(r *platform.Refusals, at string, metric series, aggregations []doc.Object) (values string) {
	for i, aggregation := range aggregations {
		name, reducer := aggregation.Text("perSeriesAligner"), aggregation.Text("crossSeriesReducer")
		aligns, reduces := name != "" && name != "ALIGN_NONE", reducer != "" && reducer != "REDUCE_NONE"
		r.If(aligns && !aggregation.Has("alignmentPeriod"), at+"alignmentPeriod", "must be set beside an aligner.")
		r.If(i == 0 && reduces && !aligns, at+"perSeriesAligner", "must be set beside a cross-series reducer.")
	}
	if len(aggregations) == 0 || metric.values == "" {
		return metric.values
	}

	name, reducer := aggregations[0].Text("perSeriesAligner"), aggregations[0].Text("crossSeriesReducer")
	rule, isKnown := aligners[name]
	fits := slices.Contains(rule.kinds, metric.kind) && slices.Contains(rule.takes, metric.values)
	r.If(isKnown && !fits, at+"perSeriesAligner", "The aligner %s cannot be applied to metrics with kind %s and value type %s.", name, metric.kind, metric.values)

	values = cmp.Or(rule.gives, metric.values)
	countsBooleans := strings.HasSuffix(reducer, "_TRUE") || strings.HasSuffix(reducer, "_FALSE")
	r.If(countsBooleans && values != boolean, at+"crossSeriesReducer", "The reducer %s needs values of the type BOOL, and after the aligner they are %s.", reducer, values)

	keepsType := reducer == "" || reducer == "REDUCE_NONE" || reducer == "REDUCE_SUM"
	if len(aggregations) > 1 || !keepsType {
		return ""
	}
	return values
}

// reporters maps the start of some well-known metrics' types to the only type of monitored resource that reports them.
var reporters = map[string]string{
	"run.googleapis.com/request_": "cloud_run_revision", "run.googleapis.com/job/": "cloud_run_job", "cloudfunctions.googleapis.com/function/": "cloud_function",
	"pubsub.googleapis.com/subscription/": "pubsub_subscription", "pubsub.googleapis.com/topic/": "pubsub_topic", "compute.googleapis.com/instance/cpu/": "gce_instance",
	"cloudsql.googleapis.com/database/cpu/": "cloudsql_database", "cloudsql.googleapis.com/database/memory/": "cloudsql_database",
	"cloudsql.googleapis.com/database/disk/": "cloudsql_database", "cloudtasks.googleapis.com/queue/": "cloud_tasks_queue",
	"redis.googleapis.com/stats/": "redis_instance", "storage.googleapis.com/storage/": "gcs_bucket",
	"loadbalancing.googleapis.com/https/backend_": "https_lb_rule", "loadbalancing.googleapis.com/https/request_": "https_lb_rule",
	"loadbalancing.googleapis.com/https/total_latencies": "https_lb_rule",
	"kubernetes.io/container/":                           "k8s_container", "kubernetes.io/node/": "k8s_node", "kubernetes.io/pod/": "k8s_pod",
}

// resourceLabels has the labels of the most used types of monitored resource, less project_id, which all have
// (cloud.google.com/monitoring/api/resources).
var resourceLabels = map[string]string{
	"cloud_run_revision": "service_name revision_name location configuration_name", "cloud_run_job": "job_name location",
	"cloud_function": "function_name region", "cloudsql_database": "database_id region", "gce_instance": "instance_id zone",
	"pubsub_subscription": "subscription_id", "pubsub_topic": "topic_id", "gcs_bucket": "bucket_name location", "uptime_url": "host",
	"k8s_container": "location cluster_name namespace_name pod_name container_name", "k8s_pod": "location cluster_name namespace_name pod_name",
	"k8s_node": "location cluster_name node_name", "redis_instance": "region instance_id node_id",
}

// notResources are what users often take for a type of monitored resource. Some are types in Logging only.
var notResources = strings.Fields(`cloud_run cloud_run_service cloud_functions cloudsql_instance cloud_sql_database http_load_balancer
compute_instance pubsub gcs_object`)

var (
	resourceType  = regexp.MustCompile(`resource\.type\s*=\s*"([^"]+)"`)
	resourceLabel = regexp.MustCompile(`\bresource\.labels?\."?(\w+)`)
)

var (
	singleQuoted = regexp.MustCompile(`(metric|resource)\.type\s*=\s*'`)
	// foreignOperator matches an operator that Logging's filters or PromQL have, and Monitoring's filters lack.
	foreignOperator = regexp.MustCompile(`=~|!~`)
)

// checkSeriesFilter refuses a filter of time series that cannot be parsed, or that asks for two types at once (terraform-infra-common's
// pulls 463 and 886).
func checkSeriesFilter(r *platform.Refusals, field, filter string) {
	bare := platform.Unquoted(filter)
	r.Add(platform.CheckFilter(field, filter))
	r.If(singleQuoted.MatchString(filter), field, "Unparseable filter: a text is in double quotes, and not in single ones.")
	r.If(foreignOperator.MatchString(bare), field, "Unparseable filter: match a pattern with = monitoring.regex.full_match(PATTERN).")

	hasChoice := strings.Contains(bare, "OR") || strings.Contains(bare, "select_")
	for _, restriction := range []*regexp.Regexp{resourceType, metricType} {
		found := restriction.FindAllStringSubmatch(filter, 2)
		r.If(len(found) == 2 && found[0][1] != found[1][1] && !hasChoice, field, "The restriction on a type is used more than once.")
	}
}

// checkMonitoredResource refuses a filter whose type of resource does not exist, does not report its metric, or lacks a label.
func checkMonitoredResource(r *platform.Refusals, field, filter string) {
	metric, kind := onlyMatch(metricType, filter), onlyMatch(resourceType, filter)
	r.If(slices.Contains(notResources, kind), field, "The resource name does not represent a known descriptor: Monitoring has no type %s.", kind)

	for start, reporter := range reporters {
		isMisfit := strings.HasPrefix(metric, start) && kind != "" && kind != reporter
		r.If(isMisfit, field, "The filter does not specify a valid combination of metric and monitored resource: that metric's is %s.", reporter)
	}

	labels := strings.Fields(resourceLabels[kind])
	for _, used := range resourceLabel.FindAllStringSubmatch(filter, -1) {
		isUnknown := len(labels) > 0 && used[1] != "project_id" && !slices.Contains(labels, used[1])
		r.If(isUnknown, field, "A resource of the type %s has no label %s. It has %s.", kind, used[1], strings.Join(labels, ", "))
	}
}
