package compare

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Table returns the report for people.
func (r Report) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	// The table ends in memory, so no write fails.
	line := func(format string, cells ...any) { _, _ = fmt.Fprintf(table, format+"\n", cells...) }
	var noisy, reset, both, left int
	for _, resource := range r.Resources {
		line("%s  (hashicorp/google: %s, Steady: %s)", resource.Address, resource.IncumbentAction, resource.SteadyAction)
		theirs, ours := resource.IncumbentAction, resource.SteadyAction
		for _, group := range []struct {
			name    string
			changes []Change
			// action is what goes under this name even with no attribute to show for it.
			action string
			holds  bool
			count  *int
		}{
			{"noise", resource.Noise, theirs, theirs != ours && theirs != none && (theirs != update || ours == none), &noisy},
			{"reset", resource.Resets, ours, theirs != ours && ours != none && (ours != update || theirs == none), &reset},
			{"both", resource.Both, ours, theirs == ours && ours != none, &both},
		} {
			whole := group.holds && (group.action != update || len(resource.Noise)+len(resource.Resets)+len(resource.Both) == 0)
			if whole {
				line("  %s\t(the whole resource)\t%s", group.name, group.action)
			}
			for _, change := range group.changes {
				line("  %s\t%s\t%s -> %s", group.name, change.Path, change.From, change.To)
			}
			if whole || len(group.changes) > 0 {
				*group.count++
			}
		}
		for _, setting := range resource.LeftAlone {
			line("  left alone\t%s\t%s", setting.Path, setting.Value)
		}
		left += min(len(resource.LeftAlone), 1)
		line("")
	}
	if len(r.NeedlessIgnores) > 0 {
		line("ignore_changes entries that Steady makes needless:")
		for _, ignore := range r.NeedlessIgnores {
			line("  %s:%d\t%s\t%s\t%s", ignore.File, ignore.Line, ignore.Resource, ignore.Entry, ignore.Reason)
		}
		line("")
	}
	line("Resources with")
	line("  noise\t%d\tchanges that only hashicorp/google would make", noisy)
	line("  reset\t%d\tchanges that only Steady would make", reset)
	line("  both\t%d\tchanges that both would make", both)
	line("  left alone\t%d\tsettings that are off their default and not configured", left)
	line("  nothing\t%d\tto report", r.Unchanged)
	_ = table.Flush()
	return text.String()
}
