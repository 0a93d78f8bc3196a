package generic

import (
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// objectiveRules has what strict mode refuses in a service level objective. The rules are from the discovery document.
func objectiveRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	indicator := o.Body.Object("serviceLevelIndicator")
	service := c.Stored(o.Name.Parent())
	isCustom := service != nil && service.Body.Has("custom")
	r.If(isCustom && len(indicator.Object("basicSli")) > 0, "basicSli", "is only for a service of a well-known type. Use a request-based or a windows-based indicator.")

	window := resource.Duration(indicator, "windowsBased.windowPeriod")
	r.If(window > 0 && (window < time.Minute || resource.Day%window != 0), "windowPeriod", "must be at least 60s, and divide a day.")

	const ratio = "requestBased.goodTotalRatio."
	for _, field := range indicator.Present(ratio+"goodServiceFilter", ratio+"badServiceFilter", ratio+"totalServiceFilter") {
		metric := describeMetric(c, indicator.Text(field))
		r.If(metric.kind == gauge || metric.values == distribution, field, "must name a metric of numbers whose kind is DELTA or CUMULATIVE.")
		checkSeriesFilter(r, field, indicator.Text(field))
		checkMetricUse(r, field, indicator.Text(field), metric)
		r.Add(requireLogMetric(c, indicator.Text(field)))
	}

	const cut = "requestBased.distributionCut.distributionFilter"
	metric := describeMetric(c, indicator.Text(cut))
	r.If(metric.values != "" && metric.values != distribution, cut, "must name a metric whose values are distributions.")
	checkSeriesFilter(r, cut, indicator.Text(cut))
	checkMetricUse(r, cut, indicator.Text(cut), metric)
	r.Add(requireLogMetric(c, indicator.Text(cut)))
}
