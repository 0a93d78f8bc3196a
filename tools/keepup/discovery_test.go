package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/row"
)

func TestAWritableFieldWithNoRowGetsOne(t *testing.T) {
	d := discovery{value.MustParse(`{"Scaling": {"properties": {"minCount": {"type": "integer"}, "cpuShare": {"type": "number"}}}}`)}
	message := value.MustParse(`{"properties": {
		"scaling": {"$ref": "Scaling"}, "satisfiesPZS": {"type": "boolean"}, "uid": {"type": "string", "readOnly": true},
		"others": {"type": "array", "items": {"$ref": "Scaling"}}}}`)
	rows := schema.Fields{row.Block("scaling", "", schema.Fields{row.Number("min_count", "")})}
	want := []string{
		`it.others: Blocks("others", "…", schema.Fields{…})`,
		`it.satisfies_pzs: Flag("satisfies_pzs", "…")`,
		`it.scaling.cpu_share: Fraction("cpu_share", "…")`,
	}
	if difference := cmp.Diff(want, d.unmodelled("it", message, rows)); difference != "" {
		t.Error(difference)
	}
}
