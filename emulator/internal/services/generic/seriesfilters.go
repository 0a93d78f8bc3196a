package generic

import (
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
)

// This file has what strict mode refuses in a filter of time series (cloud.google.com/monitoring/api/v3/filters).

// resourceLabels has the labels of the most used types of monitored resource, less project_id, which all have
// (cloud.google.com/monitoring/api/resources).
var resourceLabels = map[string]string{
	"cloud_run_revision": "service_name revision_name location configuration_name", "cloud_run_job": "job_name location",
	"cloud_function": "function_name region", "cloudsql_database": "database_id region", "gce_instance": "instance_id zone",
	"pubsub_subscription": "subscription_id", "pubsub_topic": "topic_id", "gcs_bucket": "bucket_name location", "uptime_url": "host",
	"k8s_container": "location cluster_name namespace_name pod_name container_name", "k8s_pod": "location cluster_name namespace_name pod_name",
	"k8s_node": "location cluster_name node_name", "redis_instance": "region instance_id node_id",
	"cloud_tasks_queue": "queue_id location target_type", "cloud_scheduler_job": "job_id location", "cloudsql_instance_database": "resource_id location database",
	"k8s_cluster": "location cluster_name", "consumer_quota": "service location",
}

// notResources are what users often take for a type of monitored resource. Some are types in Logging only (terraform-provider-google's
// issue 13349).
var notResources = strings.Fields(`cloud_run cloud_run_service cloud_functions cloudsql_instance cloud_sql_database http_load_balancer
compute_instance pubsub gcs_object cloud_run_v2_service cloud_run_v2_job cloud_sql cloudsql cloud_sql_instance cloud_tasks cloud_scheduler
cloud_storage_bucket iam_role gce_route gce_firewall_rule gce_instance_group gce_instance_group_manager`)

var (
	resourceType  = regexp.MustCompile(`resource\.type\s*=\s*"([^"]+)"`)
	resourceLabel = regexp.MustCompile(`\bresource\.labels?\."?(\w+)`)
	metricLabel   = regexp.MustCompile(`\bmetric\.labels?\."?(\w+)`)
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

// comparison finds the left side of each comparison in a filter less its quoted texts, with the OR before it.
var comparison = regexp.MustCompile(`(\bOR[\s(]+|^|[\s(])([A-Za-z_][\w.]*)\s*[=:<>!]`)

// selectorKind matches the start of what a filter can compare, and leaves out a label's own name.
var selectorKind = regexp.MustCompile(`^((metric|resource)\.(type|label)|group|metadata|metric|project|resource)`)

// checkComparisons refuses a comparison on a field that time series lack, and an OR that does not join the labels of one list
// (BasedHardware/omi's pull 12099).
func checkComparisons(r *platform.Refusals, field, filter string) {
	terms, choices := map[string]int{}, map[string]int{}
	previous := ""
	for _, match := range comparison.FindAllStringSubmatch(platform.Unquoted(filter), -1) {
		kind := selectorKind.FindString(match[2])
		r.If(kind == "", field, "The lefthand side of each expression must be prefixed with one of {group, metadata, metric, project, resource}. To alert on log entries, use a log-based condition or metric.")

		terms[kind]++
		if kind == previous && strings.HasPrefix(match[1], "OR") {
			choices[kind]++
		}
		previous = kind
	}

	r.If(choices["metric.type"]+choices["resource.type"] > 0, field, "OR can only be used to connect a list of labels. Write a condition for each type.")
	for _, kind := range []string{"resource.label", "metric.label"} {
		isMixed := choices[kind] > 0 && terms[kind] > choices[kind]+1
		r.If(isMixed, field, "AND and OR cannot be mixed for '%ss' restrictions. Use one_of() in place of OR.", kind)
	}
}

// checkMetricUse refuses a filter whose metric or type of resource does not exist, lacks a label, or does not go with the other
// (terraform-provider-google's issue 10325).
func checkMetricUse(r *platform.Refusals, field, filter string, metric series) {
	kind := onlyMatch(resourceType, filter)
	checkMetricExists(r, field, onlyMatch(metricType, filter), metric)
	r.If(slices.Contains(notResources, kind), field, "The resource name does not represent a known descriptor: Monitoring has no type %s.", kind)

	if kind != "" && len(metric.resources) > 0 {
		r.If(!slices.Contains(metric.resources, kind), field, "The filter does not specify a valid combination of metric and monitored resource: that metric's is %s.", metric.resources[0])
	}

	labels := strings.Fields(resourceLabels[kind])
	for _, used := range resourceLabel.FindAllStringSubmatch(filter, -1) {
		isUnknown := len(labels) > 0 && used[1] != "project_id" && !slices.Contains(labels, used[1])
		r.If(isUnknown, field, "A resource of the type %s has no label %s. It has %s.", kind, used[1], strings.Join(labels, ", "))
	}
	for _, used := range metricLabel.FindAllStringSubmatch(filter, -1) {
		isUnknown := metric.labels != nil && !slices.Contains(metric.labels, used[1])
		r.If(isUnknown, field, "Cannot find the metric with the label %s. Its labels are [%s].", used[1], strings.Join(metric.labels, ", "))
	}
}

func checkMetricExists(r *platform.Refusals, field, name string, metric series) {
	r.If(metric.isAbsent, field, "Cannot find metric(s) that match type = %q. Take one from cloud.google.com/monitoring/api/metrics_gcp, or make a log-based metric.", name)
}
