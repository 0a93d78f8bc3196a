package generic

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file describes the metric that a filter or a query names. A metric that is not known passes every check.

// These are the kinds of a metric, and the types of its values. INT64 and DOUBLE are both numeric.
const (
	gauge, delta, cumulative       = "GAUGE", "DELTA", "CUMULATIVE"
	numeric, boolean, distribution = "INT64 or DOUBLE", "BOOL", "DISTRIBUTION"
)

// series is what is known of a metric. A member that is not known is zero.
type series struct {
	kind, values string
	// resources are the types of monitored resource that report the metric.
	resources []string
	// labels is empty, and not nil, for a metric that is known to have none.
	labels []string
	// isAbsent says that Google has no such metric.
	isAbsent bool
}

// knownMetric describes the metrics whose types, less ".googleapis.com", match a pattern.
type knownMetric struct {
	// pattern is for a filter or MQL, and inPromQL for PromQL, which writes an underscore for each slash but the first.
	pattern, inPromQL *regexp.Regexp
	series
}

// whole compiles a pattern that must match all of a text.
func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }

//go:embed metrics.txt
var metricTable string

// knownMetrics is read at its first use, so that the emulator starts quickly. The table's first lines give its format.
var knownMetrics = sync.OnceValue(func() (known []knownMetric) {
	var heading []string
	for line := range strings.Lines(metricTable) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		if strings.HasPrefix(line, "[") {
			heading = words
			continue
		}

		pattern := regexp.QuoteMeta(strings.Trim(heading[0], "[]")) + "(?:" + words[0] + ")"
		known = append(known, knownMetric{whole(pattern), whole(strings.ReplaceAll(pattern, "/", "[/_]")), readSeries(heading[1:], words[1:])})
	}
	return known
})

// readSeries reads the words of a row that follow its pattern.
func readSeries(resources, words []string) series {
	if len(words) == 1 {
		return series{resources: resources, isAbsent: words[0] == "absent"}
	}

	valueTypes := map[string]string{"number": numeric, "boolean": boolean, "distribution": distribution}
	metric := series{kind: words[0], values: valueTypes[words[1]], resources: resources}
	if len(words) > 2 {
		metric.labels = slices.DeleteFunc(words[2:], func(label string) bool { return label == "-" })
	}
	return metric
}

// builtInMetric describes one of Google's own metrics.
func builtInMetric(name string) series {
	short := strings.Replace(name, ".googleapis.com", "", 1)
	for _, known := range knownMetrics() {
		if known.pattern.MatchString(short) {
			return known.series
		}
	}
	return series{}
}

// isAbsentInPromQL reports whether Google is known to lack a metric, given its service, a slash, and its name as PromQL writes it.
func isAbsentInPromQL(name string) bool {
	at := slices.IndexFunc(knownMetrics(), func(known knownMetric) bool { return known.inPromQL.MatchString(name) })
	return at >= 0 && knownMetrics()[at].isAbsent
}

var metricType = regexp.MustCompile(`metric\.type\s*=\s*"([^"]+)"`)

// onlyMatch returns what a pattern's group matches in a filter, if it matches exactly once.
func onlyMatch(pattern *regexp.Regexp, filter string) string {
	if matches := pattern.FindAllStringSubmatch(filter, 2); len(matches) == 1 {
		return matches[0][1]
	}
	return ""
}

// describeMetric describes the metric that a filter names. A user's own metric is described by what was stored for it.
func describeMetric(c *resource.Call, filter string) series {
	name, project := onlyMatch(metricType, filter), "projects/"+c.Project.Called
	if id, isLogBased := strings.CutPrefix(name, "logging.googleapis.com/user/"); isLogBased {
		return describeLogMetric(c.Stored(c.Name("logging", project).Child("metrics", id)))
	}

	if ownMetric.MatchString(name) {
		if stored := configured(c, c.Name("monitoring", project).Child("metricDescriptors", name)); stored != nil {
			return series{kind: stored.Body.Text("metricKind"), values: valuesOf(stored.Body.Text("valueType"))}
		}
	}
	return builtInMetric(name)
}

// valuesOf returns the type of a metric's values, given its descriptor's.
func valuesOf(valueType string) string {
	if valueType == "INT64" || valueType == "DOUBLE" {
		return numeric
	}
	return valueType
}

// workloads are types of resource that Logging and Monitoring both have under one name. A metric that counts only the logs of one of them
// has that type and no other (terraform-google-services-monitoring's release 0.19.1).
var workloads = strings.Fields("cloud_run_revision cloud_run_job cloud_function cloud_scheduler_job cloudsql_database gce_instance k8s_container k8s_pod")

// optionalType matches a filter of log entries whose restriction on the type of resource is negated, or is one of several choices.
var optionalType = regexp.MustCompile(`(\bNOT|-|\bOR)[\s(]*resource\.type|\)\s*OR\b|\bOR\s*\(|resource\.type\s*=\s*"[^"]*"\s*OR\b`)

// describeLogMetric describes a log-based metric, which may be nil. Each has the label "log" beside its own.
func describeLogMetric(stored *platform.Object) series {
	if stored == nil || stored.Assumed || stored.Body.Text("metricDescriptor.metricKind") != delta {
		return series{}
	}

	descriptor, filter := stored.Body.Object("metricDescriptor"), stored.Body.Text("filter")
	metric := series{kind: delta, values: valuesOf(descriptor.Text("valueType"))}
	if stored.Body.Text("bucketName") != "" { // Such a metric has the bucket for its resource, and more labels.
		return metric
	}

	metric.labels = append(descriptor.Each("labels", "key"), "log")
	isOfOneType := strings.Count(filter, "resource.type") == 1 && !optionalType.MatchString(filter)
	if kind := onlyMatch(resourceType, filter); isOfOneType && slices.Contains(workloads, kind) {
		metric.resources = []string{kind}
	}
	return metric
}

// ownMetric matches the type of a user-defined metric, which exists only once its descriptor has been created or a value has been
// written.
var ownMetric = regexp.MustCompile(`\b(custom|workload)\.googleapis\.com/[\w./]+`)

// descriptorRules refuses a kind that a user-defined metric cannot have (cloud.google.com/monitoring/api/v3/kinds-and-types).
func descriptorRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	kind, values := o.Body.Text("metricKind"), o.Body.Text("valueType")
	isCustom := strings.HasPrefix(o.Body.Text("type"), "custom.googleapis.com/")

	r.If(isCustom && kind == delta, "metricKind", "The kind DELTA is not supported for custom metrics. Use CUMULATIVE or GAUGE.")
	r.If(kind == cumulative && (values == boolean || values == "STRING"), "valueType", "%s is only for a metric of the kind GAUGE.", values)
}
