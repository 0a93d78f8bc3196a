package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"steady.local/steady/internal/command/planjson"
)

// table lines up cells that have tabs between them.
type table struct {
	text   strings.Builder
	writer *tabwriter.Writer
}

func newTable() *table {
	t := &table{}
	t.writer = tabwriter.NewWriter(&t.text, 0, 0, 2, ' ', 0)
	return t
}

// The table ends in memory, so no write fails.
func (t *table) line(format string, cells ...any) {
	_, _ = fmt.Fprintf(t.writer, format+"\n", cells...)
}

func (t *table) row(f Finding) {
	t.line("  %s\t%s\t%s", f.Kind, cmp.Or(f.Path, wholeResource), f.describe(asIs, asIs))
}

func (t *table) String() string {
	_ = t.writer.Flush()
	return t.text.String()
}

const wholeResource = "(the whole resource)"

func asIs(text string) string { return text }

// describe gives a row's values and its note. The functions mark up the user's text and Steady's own.
func (f Finding) describe(quote, prose func(string) string) string {
	var parts []string
	if f.From != "" {
		parts = append(parts, quote(f.From)+" -> "+quote(f.To))
	} else if f.To != "" {
		parts = append(parts, quote(f.To))
	}
	if f.Note != "" {
		parts = append(parts, prose(f.Note))
	}
	return strings.Join(parts, ": ")
}

// Text returns the summary for a terminal.
func (r Report) Text() string {
	t, last := newTable(), ""
	t.line("%s", r.headline())
	for _, g := range r.Summary {
		if who := r.who(g, asIs); who != last {
			last = who
			t.line("\n%s", who)
		}
		t.row(g.Finding)
	}
	r.addNeedlessIgnores(t)
	return t.String()
}

// headline counts what each plan does.
func (r Report) headline() string {
	tally := func(of func(Resource) Action) string {
		var parts []string
		for _, action := range []Action{planjson.Create, planjson.Update, planjson.Replace, planjson.Delete, "forget"} {
			if n := len(slices.DeleteFunc(slices.Clone(r.Resources), func(res Resource) bool { return of(res) != action })); n > 0 {
				parts = append(parts, fmt.Sprintf("%d to %s", n, action))
			}
		}
		return cmp.Or(strings.Join(parts, ", "), "no changes")
	}
	ours, rest := tally(func(res Resource) Action { return res.SteadyAction }), fmt.Sprintf("Nothing to report: %d.", r.Unchanged)
	if !slices.ContainsFunc(r.Resources, func(res Resource) bool { return res.IncumbentAction != "" }) {
		return fmt.Sprintf("Plan: %s. %s", ours, rest)
	}
	if len(r.NotCompared) > 0 {
		rest += fmt.Sprintf(" Not compared, since they name Steady already: %d.", len(r.NotCompared))
	}
	return fmt.Sprintf("Steady: %s. hashicorp/google: %s. %s", ours, tally(func(res Resource) Action { return res.IncumbentAction }), rest)
}

// who names a group's resources, or else those of the type that it leaves out. A long list is cut short, unless it is of a risk.
func (r Report) who(g Group, quote func(string) string) string {
	list := func(addresses []string) string {
		quoted := make([]string, len(addresses))
		for i, address := range addresses {
			quoted[i] = quote(address)
		}
		return strings.Join(quoted, ", ")
	}
	all, n := r.ofType[g.Type], len(g.Addresses)
	share := fmt.Sprintf("%d of %d %s", n, len(all), quote(g.Type))
	switch {
	case n <= few:
		return list(g.Addresses)
	case n == len(all):
		return fmt.Sprintf("All %d %s", n, quote(g.Type))
	case len(all)-n <= few:
		return share + ": all but " + list(slices.DeleteFunc(slices.Clone(all), func(address string) bool {
			_, inGroup := slices.BinarySearch(g.Addresses, address)
			return inGroup
		}))
	case g.Kind == opensAccess || g.Kind == deletesData:
		return share + ": " + list(g.Addresses)
	}
	return fmt.Sprintf("%s: %s and %d more", share, list(g.Addresses[:few]), n-few)
}

// ByResource returns the whole report for a terminal, with nothing grouped.
func (r Report) ByResource() string {
	t, counts := newTable(), map[Kind]int{}
	for _, resource := range r.Resources {
		if resource.IncumbentAction == "" {
			t.line("%s  (%s)", resource.Address, resource.SteadyAction)
		} else {
			t.line("%s  (hashicorp/google: %s, Steady: %s)", resource.Address, resource.IncumbentAction, resource.SteadyAction)
		}
		var last Kind
		for _, row := range resource.rows() {
			if t.row(row); row.Kind != last {
				last = row.Kind
				counts[last]++
			}
		}
		t.line("")
	}
	t.line("Resources with")
	for _, k := range kinds {
		if counts[k.Kind] > 0 {
			t.line("  %s\t%d\t%s", k.Kind, counts[k.Kind], k.meaning)
		}
	}
	t.line("  nothing\t%d\tto report", r.Unchanged)
	r.addNeedlessIgnores(t)
	return t.String()
}

func (r Report) addNeedlessIgnores(t *table) {
	if len(r.NeedlessIgnores) > 0 {
		t.line("\nignore_changes entries that Steady makes needless:")
	}
	for _, ignore := range r.NeedlessIgnores {
		t.line("  %s:%d\t%s\t%s\t%s", ignore.File, ignore.Line, ignore.Resource, ignore.Entry, ignore.Reason)
	}
}
