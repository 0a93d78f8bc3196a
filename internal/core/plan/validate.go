package plan

import (
	"errors"
	"fmt"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// Problem is a fault in one field of a configuration.
type Problem struct {
	Path schema.Path
	Err  error
}

// Validate checks what is known of a configuration against each row's own rules.
func Validate(fields schema.Fields, configuration value.Value) []Problem {
	var problems []Problem
	root := &cursor{}
	root.values[config] = configuration
	root.rewrite(fields, config, func(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
		if err := validateField(f, at); err != nil {
			problems = append(problems, Problem{at.path(), err})
		}
		for _, key := range at.values[config].Names() {
			if entry := at.values[config].Get(key); f.CheckEntry != nil && entry.Exists() {
				if err := f.CheckEntry(key, entry.Text()); err != nil {
					problems = append(problems, Problem{at.path().To(f.Entry(key)), err})
				}
			}
		}
		return descend()
	})
	return problems
}

func validateField(f *schema.Field, at *cursor) error {
	v := at.values[config]
	switch {
	case v.IsUnknown():
		return nil
	case f.Presence == schema.Required && v.IsNull():
		return errors.New("it is required")
	case f.Unset(v) && f.Presence != schema.Required:
		return nil
	case f.Max > 0 && v.Len() > f.Max:
		return fmt.Errorf("at most %d may be given, not %d", f.Max, v.Len())
	}
	for _, name := range f.Excludes {
		if other := at.outer.values[config].Get(name); other.Exists() && !other.IsZero() && !v.IsZero() {
			return fmt.Errorf("it cannot be set together with %s", name)
		}
	}
	if f.Check == nil || v.HasUnknown() {
		return nil
	}
	return f.Check(v)
}
