package catalog

import (
	"strings"

	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/core/value"
)

// A trait is one column of a row. A row with none is an optional, plain field that the API knows
// by the same name in camel case.
type trait func(*plan.Field)

func row(t plan.Type, name, doc string, fields plan.Fields, traits []trait) *plan.Field {
	f := &plan.Field{Name: name, Type: t, Fields: fields}
	f.Doc, f.API = doc, []string{camelCase(name)}
	all(traits...)(f)
	return f
}

func text(name, doc string, traits ...trait) *plan.Field {
	return row(plan.String, name, doc, nil, traits)
}

func number(name, doc string, traits ...trait) *plan.Field {
	return row(plan.Int, name, doc, nil, traits)
}

func flag(name, doc string, traits ...trait) *plan.Field {
	return row(plan.Bool, name, doc, nil, traits)
}

func texts(name, doc string, traits ...trait) *plan.Field {
	return row(plan.Strings, name, doc, nil, traits)
}

// textMap takes the keys that have rules of their own, which are rows made by key.
func textMap(name, doc string, keys plan.Fields, traits ...trait) *plan.Field {
	return row(plan.Map, name, doc, keys, traits)
}

func key(name, doc string, traits ...trait) *plan.Field {
	return text(name, doc, at(), zeroIsValue, all(traits...))
}

func block(name, doc string, fields plan.Fields, traits ...trait) *plan.Field {
	return row(plan.Block, name, doc, fields, traits)
}

func blocks(name, doc string, fields plan.Fields, traits ...trait) *plan.Field {
	return row(plan.Blocks, name, doc, fields, traits)
}

func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

func all(traits ...trait) trait {
	return func(f *plan.Field) {
		for _, apply := range traits {
			apply(f)
		}
	}
}

func when(condition bool, traits ...trait) trait {
	if !condition {
		return all()
	}
	return all(traits...)
}

// Who owns the field.

func stamp(f *plan.Field) { f.Kind = plan.Stamp }
func group(f *plan.Field) { f.Kind = plan.Group }
func keyed(f *plan.Field) { f.Kind = plan.Keyed }
func local(f *plan.Field) { f.Kind, f.API = plan.Local, nil }

func output(f *plan.Field) {
	f.Kind = plan.Output
	for _, member := range f.Fields {
		output(member)
	}
}

func volatile(f *plan.Field) {
	output(f)
	f.Volatile = true
}

// byDefault gives a plain or local field the provider's default, as JSON.
func byDefault(json string) trait {
	return func(f *plan.Field) { f.Default = value.MustParse(json) }
}

// resetsTo makes a defaulted field whose default is a constant, as JSON.
func resetsTo(json string) trait {
	return all(byDefault(json), func(f *plan.Field) { f.Kind = plan.Defaulted })
}

// serverDecides makes a defaulted field whose default moves. The JSON is the documented one.
func serverDecides(json string) trait {
	return all(resetsTo(json), func(f *plan.Field) { f.Moving = true })
}

// serverDerives makes a defaulted field whose default follows from other fields.
func serverDerives(derive func(plan.Scope) value.Value) trait {
	return all(serverDecides("null"), derivedBy(derive), follows(derive))
}

func derivedBy(derive func(plan.Scope) value.Value) trait {
	return func(f *plan.Field) { f.Derive = derive }
}

func follows(source func(plan.Scope) value.Value) trait {
	return func(f *plan.Field) { f.Source = source }
}

func field(name string) func(plan.Scope) value.Value {
	return func(scope plan.Scope) value.Value { return scope.Find(name) }
}

func byQuota(f *plan.Field) { f.Quota = true }

func protection(f *plan.Field) { f.Protects = func(value.Value) bool { return true } }

func immutable(f *plan.Field) { f.Immutable = true }

// What its values mean.

func zeroIsValue(f *plan.Field)   { f.Zero = plan.ZeroIsValue }
func zeroIsSent(f *plan.Field)    { f.Zero = plan.ZeroIsSent }
func zeroIsDefault(f *plan.Field) { f.Zero = plan.ZeroIsDefault }
func unordered(f *plan.Field)     { f.Unordered = true }
func byName(f *plan.Field)        { f.Key = "name" }

func equalBy(equal func(want, have value.Value, facts plan.Facts) bool) trait {
	return func(f *plan.Field) { f.Equal = equal }
}

func checkedBy(check func(value.Value) error) trait {
	return func(f *plan.Field) { f.Check = check }
}

func entriesCheckedBy(check func(key, text string) error) trait {
	return func(f *plan.Field) { f.CheckEntry = check }
}

func excludes(names ...string) trait { return func(f *plan.Field) { f.Excludes = names } }

// How schemas and plans present it.

func required(f *plan.Field)  { f.Presence = plan.Required }
func optional(f *plan.Field)  { f.Presence = plan.Optional }
func computed(f *plan.Field)  { f.Presence = plan.Computed }
func sensitive(f *plan.Field) { f.Sensitive = true }
func set(f *plan.Field)       { f.Set, f.Unordered = true, true }

func atMost(n int) trait          { return func(f *plan.Field) { f.Max = n } }
func costs(cost string) trait     { return func(f *plan.Field) { f.Cost = cost } }
func deprecated(why string) trait { return func(f *plan.Field) { f.Deprecated = why } }

// How it travels.

// at gives the field's path in the API. With none, the field is not in the document.
func at(path ...string) trait { return func(f *plan.Field) { f.API = path } }

func quoted(f *plan.Field)     { f.Quoted = true }
func listed(f *plan.Field)     { f.Listed = true }
func unreported(f *plan.Field) { f.Unreported = true }
func resent(f *plan.Field)     { f.Resend = true }

func readBy(read func(document, parent value.Value) value.Value) trait {
	return func(f *plan.Field) { f.Read = read }
}

func writtenBy(write func(document, parent value.Value) value.Value) trait {
	return func(f *plan.Field) { f.Write = write }
}
