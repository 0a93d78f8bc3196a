package generic

import (
	"cmp"
	"slices"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file checks that the aligners and the reducers of an alert fit its metric. The facts are from the descriptions of both enumerations
// in the discovery document.

// aligner says which metrics an aligner takes, and the type of its results if that is another.
type aligner struct {
	kinds, takes []string
	gives        string
}

var (
	statistic  = aligner{kinds: []string{gauge, delta}, takes: []string{numeric}}
	percentile = aligner{[]string{gauge, delta}, []string{distribution}, numeric}
	tally      = aligner{[]string{gauge}, []string{boolean}, numeric}

	aligners = map[string]aligner{
		"ALIGN_DELTA":          {kinds: []string{delta, cumulative}, takes: []string{numeric, distribution}},
		"ALIGN_RATE":           {kinds: []string{delta, cumulative}, takes: []string{numeric}},
		"ALIGN_SUM":            {kinds: []string{gauge, delta}, takes: []string{numeric, distribution}},
		"ALIGN_INTERPOLATE":    {kinds: []string{gauge}, takes: []string{numeric}},
		"ALIGN_NEXT_OLDER":     {kinds: []string{gauge}, takes: []string{numeric, boolean, distribution, "STRING"}},
		"ALIGN_PERCENT_CHANGE": {kinds: []string{gauge, delta, cumulative}, takes: []string{numeric}},
		"ALIGN_COUNT":          {[]string{gauge, delta}, []string{numeric, boolean}, numeric},
		"ALIGN_MIN":            statistic, "ALIGN_MAX": statistic, "ALIGN_MEAN": statistic, "ALIGN_STDDEV": statistic,
		"ALIGN_COUNT_TRUE": tally, "ALIGN_COUNT_FALSE": tally, "ALIGN_FRACTION_TRUE": tally,
		"ALIGN_PERCENTILE_99": percentile, "ALIGN_PERCENTILE_95": percentile, "ALIGN_PERCENTILE_50": percentile, "ALIGN_PERCENTILE_05": percentile,
	}
)

// reducers has the types of value that each reducer takes. REDUCE_COUNT takes all.
var reducers = map[string][]string{
	"REDUCE_MIN": {numeric}, "REDUCE_MAX": {numeric},
	"REDUCE_MEAN": {numeric, distribution}, "REDUCE_SUM": {numeric, distribution}, "REDUCE_STDDEV": {numeric, distribution},
	"REDUCE_PERCENTILE_99": {numeric, distribution}, "REDUCE_PERCENTILE_95": {numeric, distribution},
	"REDUCE_PERCENTILE_50": {numeric, distribution}, "REDUCE_PERCENTILE_05": {numeric, distribution},
	"REDUCE_COUNT_TRUE": {boolean}, "REDUCE_COUNT_FALSE": {boolean}, "REDUCE_FRACTION_TRUE": {boolean},
}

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
	if takes := reducers[reducer]; takes != nil {
		r.If(!slices.Contains(takes, values), at+"crossSeriesReducer", "The reducer %s needs values of the type %s, and after the aligner they are %s.", reducer, takes[0], values)
	}

	keepsType := reducer == "" || reducer == "REDUCE_NONE" || reducer == "REDUCE_SUM"
	if len(aggregations) > 1 || !keepsType {
		return ""
	}
	return values
}
