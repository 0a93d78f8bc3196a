package compare

import (
	"fmt"
	"strings"

	"steady.local/steady/internal/command/markdown"
)

// Markdown returns the summary for a pull request. It has lists and no tables, since renderers
// disagree on what a pipe means in a table's code.
func (r Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n", r.headline())
	var kind Kind
	var last string
	for _, g := range r.Summary {
		if g.Kind != kind {
			kind, last = g.Kind, ""
			fmt.Fprintf(&text, "\n### %s\n\n", strings.ToUpper(string(kind[:1]))+string(kind[1:]))
		}
		if who := r.who(g, markdown.Code); who != last {
			last = who
			fmt.Fprintf(&text, "- %s\n", who)
		}
		row := g.describe(markdown.Code, markdown.Escape)
		if g.Path != "" {
			row = markdown.Code(g.Path) + ": " + row
		}
		fmt.Fprintf(&text, "  - %s\n", row)
	}
	if len(r.NeedlessIgnores) > 0 {
		text.WriteString("\n### Needless `ignore_changes` entries\n\n")
	}
	for _, ignore := range r.NeedlessIgnores {
		fmt.Fprintf(&text, "- %s in %s, at %s: %s\n", markdown.Code(ignore.Entry), markdown.Code(ignore.Resource), markdown.Code(fmt.Sprintf("%s:%d", ignore.File, ignore.Line)), ignore.Reason)
	}
	return text.String()
}
