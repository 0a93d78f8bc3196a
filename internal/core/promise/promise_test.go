package promise

import (
	"fmt"
	"slices"
	"testing"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

func TestEveryViolationIsReportedWithItsPath(t *testing.T) {
	fields := schema.Fields{{Name: "status", Kind: schema.Output}}
	planned := value.MustParse(`{"a": 1, "l": [{"b": 1}, {"b": 2}], "status": {"c": 1}}`).Set(value.Unknown, "open")
	var got []string
	for _, v := range CheckPlanKept(fields, planned, value.MustParse(`{"l": [{"b": 1}, {"b": 3}], "new": 1, "open": 1, "status": {"c": 2}}`)) {
		got = append(got, fmt.Sprint(v.Path, " ", v.InOutput))
	}
	if want := []string{"a false", "l[1].b false", "new false", "status.c true"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOverlaps(t *testing.T) {
	for other, want := range map[string]bool{"list": true, "list[1].name.first": true, "list[10]": false, "lists": false} {
		if got := (Violation{Path: "list[1].name"}).Overlaps(Violation{Path: other}); got != want {
			t.Errorf("%s: got %t", other, got)
		}
	}
}

func TestOnlyAnImmutableFieldExcusesAReplacement(t *testing.T) {
	fields, before := schema.Fields{{Name: "a"}, {Name: "b", Immutable: true}}, value.MustParse(`{"a": 1, "b": 1}`)
	for after, want := range map[string]int{`{"a": 2, "b": 1}`: 1, `{"a": 1, "b": 2}`: 0} {
		if got := CheckKeptAlive(fields, before, value.MustParse(after), true); len(got) != want {
			t.Errorf("%s: got %v", after, got)
		}
	}
}

func TestStateMustNameWhatExists(t *testing.T) {
	if len(CheckNothingLost(value.Null, true)) != 1 || len(CheckNothingLost(value.Null, false)) != 0 {
		t.Error("only a resource that is in the cloud can be lost")
	}
}
