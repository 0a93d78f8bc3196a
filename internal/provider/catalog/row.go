package catalog

import (
	"strings"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// A trait is one column of a row. A row with none is an optional, plain field that the API knows
// by the same name in camel case.
type trait func(*schema.Field)

func row(t schema.Type, name, doc string, fields schema.Fields, traits []trait) *schema.Field {
	f := &schema.Field{Name: name, Type: t, Fields: fields}
	f.Doc, f.API = doc, []string{camelCase(name)}
	all(traits...)(f)
	return f
}

func text(name, doc string, traits ...trait) *schema.Field {
	return row(schema.String, name, doc, nil, traits)
}

func number(name, doc string, traits ...trait) *schema.Field {
	return row(schema.Int, name, doc, nil, traits)
}

func flag(name, doc string, traits ...trait) *schema.Field {
	return row(schema.Bool, name, doc, nil, traits)
}

func texts(name, doc string, traits ...trait) *schema.Field {
	return row(schema.Strings, name, doc, nil, traits)
}

// textMap takes the keys that have rules of their own, which are rows made by key.
func textMap(name, doc string, keys schema.Fields, traits ...trait) *schema.Field {
	return row(schema.Map, name, doc, keys, traits)
}

func key(name, doc string, traits ...trait) *schema.Field {
	return text(name, doc, at(), zeroIsValue, all(traits...))
}

func block(name, doc string, fields schema.Fields, traits ...trait) *schema.Field {
	return row(schema.Block, name, doc, fields, traits)
}

func blocks(name, doc string, fields schema.Fields, traits ...trait) *schema.Field {
	return row(schema.Blocks, name, doc, fields, traits)
}

func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

func all(traits ...trait) trait {
	return func(f *schema.Field) {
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

func stamp(f *schema.Field) { f.Kind = schema.Retained }
func group(f *schema.Field) { f.Kind = schema.Group }
func keyed(f *schema.Field) { f.Kind = schema.Keyed }
func local(f *schema.Field) { f.Kind, f.API = schema.Local, nil }

func output(f *schema.Field) {
	f.Kind = schema.Output
	for _, member := range f.Fields {
		output(member)
	}
}

func volatile(f *schema.Field) {
	output(f)
	f.Volatile = true
}

// byDefault gives a plain or local field the provider's default, as JSON.
func byDefault(json string) trait {
	return func(f *schema.Field) { f.Default = value.MustParse(json) }
}

// resetsTo makes a defaulted field whose default is a constant, as JSON.
func resetsTo(json string) trait {
	return all(byDefault(json), func(f *schema.Field) { f.Kind = schema.Defaulted })
}

// serverDecides makes a defaulted field whose default moves. The JSON is the documented one.
func serverDecides(json string) trait {
	return all(resetsTo(json), func(f *schema.Field) { f.ServerDecides = true })
}

// serverDerives makes a defaulted field whose default follows from other fields.
func serverDerives(derive func(schema.Scope) value.Value) trait {
	return all(serverDecides("null"), derivedBy(derive), follows(derive))
}

func derivedBy(derive func(schema.Scope) value.Value) trait {
	return func(f *schema.Field) { f.Derive = derive }
}

func follows(source func(schema.Scope) value.Value) trait {
	return func(f *schema.Field) { f.Source = source }
}

func field(name string) func(schema.Scope) value.Value {
	return func(scope schema.Scope) value.Value { return scope.Find(name) }
}

func byQuota(f *schema.Field) { f.Quota = true }

func protection(f *schema.Field) { f.Protects = func(value.Value) bool { return true } }

func immutable(f *schema.Field) { f.Immutable = true }

// What its values mean.

func zeroIsValue(f *schema.Field)   { f.Zero = schema.ZeroIsValue }
func zeroIsSent(f *schema.Field)    { f.Zero = schema.ZeroIsSent }
func zeroIsDefault(f *schema.Field) { f.Zero = schema.ZeroIsDefault }
func unordered(f *schema.Field)     { f.Unordered = true }
func byName(f *schema.Field)        { f.Key = "name" }

func equalBy(equal func(want, have value.Value, facts schema.Facts) bool) trait {
	return func(f *schema.Field) { f.Equal = equal }
}

func checkedBy(check func(value.Value) error) trait {
	return func(f *schema.Field) { f.Check = check }
}

func entriesCheckedBy(check func(key, text string) error) trait {
	return func(f *schema.Field) { f.CheckEntry = check }
}

func excludes(names ...string) trait { return func(f *schema.Field) { f.Excludes = names } }

// How schemas and plans present it.

func required(f *schema.Field)  { f.Presence = schema.Required }
func optional(f *schema.Field)  { f.Presence = schema.Optional }
func computed(f *schema.Field)  { f.Presence = schema.Computed }
func sensitive(f *schema.Field) { f.Sensitive = true }
func set(f *schema.Field)       { f.Set, f.Unordered = true, true }

func atMost(n int) trait          { return func(f *schema.Field) { f.Max = n } }
func costs(cost string) trait     { return func(f *schema.Field) { f.Cost = cost } }
func deprecated(why string) trait { return func(f *schema.Field) { f.Deprecated = why } }

// How it travels.

// at gives the field's path in the API. With none, the field is not in the document.
func at(path ...string) trait { return func(f *schema.Field) { f.API = path } }

func quoted(f *schema.Field)     { f.Quoted = true }
func listed(f *schema.Field)     { f.Listed = true }
func unreported(f *schema.Field) { f.Unreported = true }
func resent(f *schema.Field)     { f.Resend = true }

func readBy(read func(document, parent value.Value) value.Value) trait {
	return func(f *schema.Field) { f.Read = read }
}

func writtenBy(write func(document, parent value.Value) value.Value) trait {
	return func(f *schema.Field) { f.Write = write }
}
