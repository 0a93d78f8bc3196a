package compare

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

const noise, reset, both, leftAlone = "noise", "reset", "both", "left alone"

var headings = []struct{ name, meaning string }{
	{noise, "changes that only hashicorp/google would make"},
	{reset, "changes that only Steady would make"},
	{both, "changes that both would make"},
	{leftAlone, "settings that are off their default and not configured"},
}

// Table returns the report for people.
func (r Report) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	// The table ends in memory, so no write fails.
	line := func(format string, cells ...any) { _, _ = fmt.Fprintf(table, format+"\n", cells...) }
	counts := map[string]int{}
	for _, resource := range r.Resources {
		line("%s  (hashicorp/google: %s, Steady: %s)", resource.Address, resource.IncumbentAction, resource.SteadyAction)
		rows := resource.rows()
		for _, h := range headings {
			for _, row := range rows[h.name] {
				line("  %s\t%s", h.name, row)
			}
			counts[h.name] += min(len(rows[h.name]), 1)
		}
		line("")
	}
	if len(r.NeedlessIgnores) > 0 {
		line("ignore_changes entries that Steady makes needless:")
		for _, ignore := range r.NeedlessIgnores {
			line("  %s:%d\t%s\t%s\t%s", ignore.File, ignore.Line, ignore.Resource, ignore.Entry, ignore.Reason)
		}
		line("")
	}
	if len(r.NotCompared) > 0 {
		line("Not compared, since they name Steady already:\n  %s\n", strings.Join(r.NotCompared, "\n  "))
	}
	line("Resources with")
	for _, h := range headings {
		line("  %s\t%d\t%s", h.name, counts[h.name], h.meaning)
	}
	line("  nothing\t%d\tto report", r.Unchanged)
	_ = table.Flush()
	return text.String()
}

// rows returns a resource's rows under each heading, with tabs between their cells.
func (r Resource) rows() map[string][]string {
	rows := map[string][]string{}
	// An update needs no row of its own where attributes tell of it.
	whole := func(heading string, action Action) {
		if action != none && (action != update || len(r.Noise)+len(r.Resets)+len(r.Both) == 0) {
			rows[heading] = []string{"(the whole resource)\t" + string(action)}
		}
	}
	theirs, ours := r.IncumbentAction, r.SteadyAction
	if theirs == ours {
		whole(both, ours)
	}
	if theirs != ours && (theirs != update || ours == none) {
		whole(noise, theirs)
	}
	if theirs != ours && (ours != update || theirs == none) {
		whole(reset, ours)
	}
	for heading, changes := range map[string][]Change{noise: r.Noise, reset: r.Resets, both: r.Both} {
		for _, change := range changes {
			rows[heading] = append(rows[heading], change.Path+"\t"+change.From+" -> "+change.To)
		}
	}
	for _, setting := range r.LeftAlone {
		rows[leftAlone] = append(rows[leftAlone], setting.Path+"\t"+setting.Value)
	}
	return rows
}
