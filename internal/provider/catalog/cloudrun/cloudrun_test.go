package cloudrun

import (
	"slices"
	"testing"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	. "steady.local/steady/internal/provider/catalog/row"
)

func TestEquality(t *testing.T) {
	facts := schema.Facts{catalog.ProjectFact: "demo", catalog.ProjectIDFact + "42": "demo"}
	for _, c := range []struct {
		is         Trait
		want, have string
		same       bool
	}{
		{Quantity, "1", "1000m", true}, {Quantity, "1Gi", "1024Mi", true}, {Quantity, "0.5", "500m", true},
		{Quantity, "1G", "1Gi", false}, {Quantity, "1e3", "1k", true},
		{Duration, "3.5s", "3.500s", true}, {Duration, "300s", "30s", false},
		{EqualBy(stageAllows), "BETA", "GA", true}, {EqualBy(stageAllows), "GA", "BETA", false}, {EqualBy(stageAllows), "ALPHA", "", true},
		{SameProject, "42", "demo", true}, {SameProject, "43", "demo", false},
		{ShortName("secrets/"), "key", "projects/42/secrets/key", true}, {ShortName("secrets/"), "key", "projects/other/secrets/key", false},
	} {
		if got := Text("x", "", c.is).Same(value.String(c.want), value.String(c.have), facts); got != c.same {
			t.Errorf("%q against %q: same is %t", c.want, c.have, got)
		}
	}
}

func TestVariablesComeAfterThoseTheyReferTo(t *testing.T) {
	ordered := referredToFirst(value.MustParse(`[{"name": "Z"}, {"name": "B"}, {"name": "A", "value": "$(Y) $(NONE)"},
		{"name": "Y", "value": "$(Z)"}, {"name": "LOOP", "value": "$(LOOP)"}]`).Items())
	names := value.List(ordered...).Map(func(v value.Value) value.Value { return v.Get("name") }).Texts()
	if want := []string{"Z", "Y", "A", "B", "LOOP"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}
