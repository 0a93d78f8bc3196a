package value_test

import (
	"testing"

	"steady.local/steady/internal/core/value"
)

func TestJSONComesBackExactly(t *testing.T) {
	const text = `{"big":9007199254740993,"empty":"","float":0.10,"list":[],"none":null,"object":{},"zero":0}`
	if got := value.MustParse(text).String(); got != text {
		t.Errorf("got %s", got)
	}
}

func TestSetLeavesTheOriginal(t *testing.T) {
	original := value.MustParse(`{"a": {"b": 1}}`)
	changed := original.Set(value.Int(2), "a", "c").Set(value.Null, "a", "b").Set(value.Null, "missing", "x")
	if original.String() != `{"a":{"b":1}}` || changed.String() != `{"a":{"c":2}}` {
		t.Errorf("original %s, changed %s", original, changed)
	}
}

func TestNothingIsConfusedWithNull(t *testing.T) {
	values := append(value.MustParse(`[null, "", 0, "0", false, [], {}]`).Items(), value.Unknown)
	for i, a := range values {
		for j, b := range values {
			if a.Equal(b) != (i == j) {
				t.Errorf("%s.Equal(%s) is %t", a, b, i != j)
			}
		}
	}
}
