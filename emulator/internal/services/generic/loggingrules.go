package generic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in Cloud Logging. The rules are from its discovery document, and from
// cloud.google.com/logging/docs/buckets and view/logging-query-language.

// sinkDestination matches the places that a sink can write to.
var sinkDestination = regexp.MustCompile(`^(storage\.googleapis\.com/[^/]+|(bigquery|pubsub)\.googleapis\.com/projects/[^/]+/(datasets|topics)/[^/]+|logging\.googleapis\.com/\w+/.+)$`)

var (
	projectDestination = regexp.MustCompile(`^logging\.googleapis\.com/projects/[^/]+$`)
	sinkID             = regexp.MustCompile(`^[-\w.]{1,100}$`)
)

func sinkRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	destination := o.Body.Text("destination")
	r.If(destination != "" && !sinkDestination.MatchString(destination), "destination", "'%s' must be such as storage.googleapis.com/BUCKET or bigquery.googleapis.com/projects/PROJECT/datasets/NAME.", destination)
	r.If(c.Sent.Has("bigqueryOptions") && !strings.HasPrefix(destination, "bigquery."), "bigqueryOptions", "are only for a sink to BigQuery.")
	r.If(!sinkID.MatchString(o.Name.ID()), "name", "must be at most 100 letters, digits, underscores, hyphens and periods.")
	r.If(o.Name.ID() == "_Required", "name", "The sink _Required cannot be changed.")

	intercepts := o.Body.Bool("interceptChildren")
	r.If(intercepts && !o.Body.Bool("includeChildren"), "interceptChildren", "needs includeChildren.")
	r.If(intercepts && !projectDestination.MatchString(destination), "interceptChildren", "needs a project as the destination.")

	filterRules(c, r, o)
	for _, filter := range o.Body.Each("exclusions", "filter") {
		checkLogFilter(r, "exclusions.filter", filter)
	}
}

func logBucketRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	days := o.Body.Int("retentionDays")
	r.If(days > 3650, "retentionDays", "must be at most 3650.")
	r.Add(c.RequireKey(o.Body.Text("cmekSettings.kmsKeyName"), loggingAgent(c, o.Name), o.Name.In("locations")))

	if old := c.Stored(o.Name); old != nil && !old.Implicit {
		isLocked := old.Body.Bool("locked")
		r.If(isLocked && (days != old.Body.Int("retentionDays") || !o.Body.Bool("locked")), "retentionDays", "A locked bucket cannot be unlocked, or have its retention changed.")
		r.If(old.Body.Bool("analyticsEnabled") && !o.Body.Bool("analyticsEnabled"), "analyticsEnabled", "cannot be switched off.")
	}
}

func logLinkRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	bucket := c.Stored(o.Name.Parent())
	r.If(bucket != nil && !bucket.Implicit && !bucket.Body.Bool("analyticsEnabled"), "bucket", "A linked dataset needs a bucket with analytics enabled.")
}

// filterRules refuses a sink, an exclusion, a view or a metric whose filter cannot be parsed.
func filterRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	checkLogFilter(r, "filter", o.Body.Text("filter"))
}

// logMetricID matches the name of a log-based metric.
var logMetricID = regexp.MustCompile(`^[-\w.,+!*'()%][-\w.,+!*'()%/]*$`)

func logMetricRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, descriptor := o.Body, o.Body.Object("metricDescriptor")
	isDistribution := descriptor["valueType"] == "DISTRIBUTION"
	labels := slices.Sorted(slices.Values(descriptor.Each("labels", "key")))
	bucket := body.Text("bucketName")

	filterRules(c, r, o)
	r.If(!logMetricID.MatchString(body.Text("name")), "name", "can have only letters, digits and the characters _-.,+!*'()%%/, and cannot start with a slash.")
	r.If(bucket != "" && !strings.Contains(bucket, "/buckets/"), "bucketName", "must be of the form projects/PROJECT/locations/LOCATION/buckets/NAME.")
	r.If(!isDistribution && descriptor["valueType"] != "INT64", "metricDescriptor.valueType", "must be INT64 or DISTRIBUTION.")
	r.If(!isDistribution && body.Has("valueExtractor"), "valueExtractor", "A value extractor can only be specified for a DISTRIBUTION value type.")
	r.If(isDistribution && len(body.Present("valueExtractor", "bucketOptions")) < 2, "valueExtractor", "A DISTRIBUTION needs a value extractor and bucket options.")
	r.If(len(labels) > 10, "metricDescriptor.labels", "A log-based metric can have at most 10 labels.") // The source is cloud.google.com/logging/quotas.
	r.If(!slices.Equal(labels, body.Object("labelExtractors").Keys()), "labelExtractors", "Each label of the metric descriptor needs an extractor, and each extractor a label.")

	checkLabelExtractors(r, "labelExtractors", body.Object("labelExtractors"))
	if expression := body.Text("valueExtractor"); expression != "" {
		checkExtractor(r, "valueExtractor", expression)
	}
	checkBuckets(r, body.Object("bucketOptions"))

	if old := c.Stored(o.Name); old != nil {
		r.Add(resource.CheckFixed(body, old.Body, "metricDescriptor.metricKind", "metricDescriptor.valueType"))
	}
}

// checkBuckets refuses the buckets of a distribution if they do not grow.
func checkBuckets(r *platform.Refusals, options doc.Object) {
	const at = "bucketOptions."
	for _, floor := range []struct {
		kind, member string
		value        float64
	}{
		{"exponentialBuckets", "growthFactor", 1}, {"exponentialBuckets", "scale", 0}, {"exponentialBuckets", "numFiniteBuckets", 0},
		{"linearBuckets", "width", 0}, {"linearBuckets", "numFiniteBuckets", 0},
	} {
		buckets := options.Object(floor.kind)
		r.If(len(buckets) > 0 && resource.Number(buckets, floor.member) <= floor.value, at+floor.kind+"."+floor.member, "must be above %g.", floor.value)
	}

	bounds, _ := options.Get("explicitBuckets.bounds").([]any)
	number := func(bound any) float64 { return resource.Number(doc.Object{"bound": bound}, "bound") }
	isSorted := slices.IsSortedFunc(bounds, func(a, b any) int { return cmp.Compare(number(a), number(b)) })
	r.If(!isSorted, at+"explicitBuckets.bounds", "must be in increasing order.")
}

// deleteLogMetric refuses to delete a metric that an alerting policy names. Users meet this when a change to a label replaces the metric.
func deleteLogMetric(c *resource.Call, o *platform.Object) error {
	namesIt := func(filter string) bool {
		return strings.Contains(filter, `"`+o.Body.Text("metricDescriptor.type")+`"`)
	}
	for _, policy := range c.List(c.Name("monitoring", o.Name.Parent().Relative()).Child("alertPolicies")) {
		filters := slices.Concat(policy.Body.Each("conditions", "conditionThreshold.filter"), policy.Body.Each("conditions", "conditionAbsent.filter"))
		if c.IsStrict() && slices.ContainsFunc(filters, namesIt) {
			return platform.InUse.Errorf("Cannot delete metric %s. That metric is still used in an alerting policy.", o.Body.Text("name"))
		}
	}
	return nil
}
