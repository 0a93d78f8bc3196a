package platform

import (
	"errors"
	"slices"

	"steady.local/steady/emulator/journal"
)

// IsStrict reports whether the emulator is in strict mode for this request. In strict mode it also enforces the rules that are known only
// from documentation and users' reports. The mode is on whenever Options.Prerequisites is, as in `steady rehearse`, except in calls from
// one emulated service to another.
func (w *World) IsStrict() bool { return w.Prerequisites && !w.isInternal }

// Refusals collects the results of a series of checks. Google reports one error at a time, so the client gets the first. That one
// carries the others, as Error.Further.
type Refusals struct{ first error }

// If refuses a field as invalid, if a condition holds. The field may be empty.
func (r *Refusals) If(isBroken bool, field, format string, arguments ...any) {
	if isBroken {
		r.Add(Invalid.At(field, format, arguments...))
	}
}

// IfMisplaced is If for the rule that two things are in one region.
func (r *Refusals) IfMisplaced(isBroken bool, field, format string, arguments ...any) {
	if isBroken {
		r.Add(Labelled(journal.Misplaced, Invalid.At(field, format, arguments...)))
	}
}

// Add records the results of other checks.
func (r *Refusals) Add(outcomes ...error) {
	for _, err := range outcomes {
		if r.first == nil {
			r.first = err
		} else if later, isRefusal := errors.AsType[*Error](err); isRefusal {
			r.addFurther(later)
		}
	}
}

// mostFurther limits the further faults of one request, so that a long list of bad items costs no more than a short one.
const mostFurther = 8

// addFurther attaches a later error, and those that it carries, to the first. One fault often breaks several rules of a field, so only
// the first error of each field is kept.
func (r *Refusals) addFurther(later *Error) {
	first, isRefusal := errors.AsType[*Error](r.first)
	if !isRefusal {
		return
	}

	all := *first
	for _, fault := range slices.Concat([]*Error{later}, later.Further) {
		isOfField := func(kept *Error) bool { return kept.Field == fault.Field }
		if fault.Field == "" || isOfField(first) || slices.ContainsFunc(all.Further, isOfField) || len(all.Further) == mostFurther {
			continue
		}

		alone := *fault
		alone.Further = nil
		all.Further = append(slices.Clip(all.Further), &alone)
	}
	r.first = &all
}

// First returns nil if no rule is broken.
func (r *Refusals) First() error { return r.first }

// FirstRefusal returns the first of some checks' outcomes that is an error.
func FirstRefusal(outcomes ...error) error {
	var r Refusals
	r.Add(outcomes...)
	return r.First()
}

// HasRepeats reports whether a text is in a list twice.
func HasRepeats(texts []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(texts)))) < len(texts)
}
