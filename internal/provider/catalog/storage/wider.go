package storage

import (
	"slices"
	"strings"

	"steady.local/steady/internal/core/apimap"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// warnOfWiderDeletes warns of an edited Delete rule that matches objects which no rule deleted before.
// In a plan that looks like any small edit, and Google acts on it within a day.
func warnOfWiderDeletes(c catalog.Change) (findings []catalog.Finding) {
	const field = "lifecycle_rule.condition"
	codec := apimap.Codec{Fields: c.Fields.Path(field).Field().Fields}
	// deletes returns each rule's condition as it is sent, or null for a rule that does not delete.
	deletes := func(rules value.Value) []value.Value {
		return rules.Map(func(rule value.Value) value.Value {
			if rule.Get("action", "type").Text() != "Delete" || rule.Get("condition").HasUnknown() {
				return value.Null
			}
			return codec.Write(value.Null, rule.Get("condition"), value.Null)
		}).Items()
	}
	before, after := slices.DeleteFunc(deletes(c.Prior.Get("lifecycle_rule")), value.Value.IsNull), deletes(c.ChangedAt("lifecycle_rule"))
	edited := slices.DeleteFunc(slices.Clone(before), func(old value.Value) bool { return slices.ContainsFunc(after, old.Equal) })
	for i, next := range after {
		if next.IsNull() || len(edited) == 0 || slices.ContainsFunc(before, func(old value.Value) bool { return len(loosened(codec, old, next)) == 0 }) {
			continue
		}
		closest := slices.MinFunc(edited, func(a, b value.Value) int { return len(loosened(codec, a, next)) - len(loosened(codec, b, next)) })
		findings = append(findings, catalog.Finding{Warning: true, Field: field, Indexes: []int{i}, Summary: "the Delete rule widens",
			Detail: "It will delete objects that no rule deleted before, because of the change to " + strings.Join(loosened(codec, closest, next), " and ") + "."})
	}
	return findings
}

// loosened names the parts of an old condition that the next one relaxes or drops.
func loosened(codec apimap.Codec, old, next value.Value) (names []string) {
	for _, f := range codec.Fields {
		was, is := old.Get(f.API...), next.Get(f.API...)
		if was.Exists() && !strings.HasSuffix(f.Name, "_if_zero") && !isAsStrict(f.Name, was, is) {
			names = append(names, f.Name)
		}
	}
	return names
}

func isAsStrict(name string, was, is value.Value) bool {
	within := func(matches func(item, old string) bool) bool {
		return is.Len() > 0 && !slices.ContainsFunc(is.Texts(), func(item string) bool {
			return !slices.ContainsFunc(was.Texts(), func(old string) bool { return matches(item, old) })
		})
	}
	switch {
	case name == "matches_prefix":
		return within(strings.HasPrefix)
	case name == "matches_suffix":
		return within(strings.HasSuffix)
	case name == "matches_storage_class":
		return within(strings.EqualFold)
	case name == "with_state":
		return is.Equal(was)
	case name == "size_below_bytes":
		return is.Exists() && is.Int() <= was.Int()
	case strings.HasSuffix(name, "_before"):
		return is.Exists() && is.Text() <= was.Text()
	}
	// The rest are lower bounds. Only for an age or a size does no bound mean the same as zero.
	return is.Int() >= was.Int() && (is.Exists() || name == "age" || name == "size_above_bytes")
}
