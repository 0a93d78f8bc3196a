package generic

import (
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// dataplex lets the id of an entry have slashes, since it is often the name of the resource that the entry describes.
var dataplex = &resource.API{
	Name: "dataplex", SlashedIDs: "entries",
	Rules: map[string]resource.Rules{"dataScans": dataScanRules},
}

// dataScanRules refuses a scan whose source or rules of quality do not fit, by the discovery document.
func dataScanRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	source := o.Body.Text("data.resource")
	r.If(source != "" && !strings.HasPrefix(source, "//"), "data.resource", "must be a full name, such as //bigquery.googleapis.com/projects/PROJECT/datasets/DATASET/tables/NAME.")

	const at = "dataQualitySpec.rules."
	for _, rule := range o.Body.Objects("dataQualitySpec.rules") {
		isOnWholeTable := rule.Has("statisticRangeExpectation") || rule.Has("tableConditionExpectation") || rule.Has("sqlAssertion")
		r.If(isOnWholeTable && resource.Number(rule, "threshold") > 0, at+"threshold", "is only for a rule that is checked row by row.")
		r.If(rule.Bool("ignoreNull") && (isOnWholeTable || rule.Has("nonNullExpectation")), at+"ignoreNull", "is only for a rule on a range, a pattern, a set or uniqueness.")
		r.Add(resource.CheckNumber(rule, "threshold", 0, 1))
	}
}
