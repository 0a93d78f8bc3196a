package compare

import (
	"fmt"
	"regexp"
	"strings"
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
		if who := r.who(g, code); who != last {
			last = who
			fmt.Fprintf(&text, "- %s\n", who)
		}
		row := g.describe(code, escaped)
		if g.Path != "" {
			row = code(g.Path) + ": " + row
		}
		fmt.Fprintf(&text, "  - %s\n", row)
	}
	if len(r.NeedlessIgnores) > 0 {
		text.WriteString("\n### Needless `ignore_changes` entries\n\n")
	}
	for _, ignore := range r.NeedlessIgnores {
		fmt.Fprintf(&text, "- %s in %s, at %s: %s\n", code(ignore.Entry), code(ignore.Resource), code(fmt.Sprintf("%s:%d", ignore.File, ignore.Line)), ignore.Reason)
	}
	return text.String()
}

var (
	backticks = regexp.MustCompile("`+")
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>&~@#$!|]")
	lineBreak = strings.NewReplacer("\n", `\n`, "\r", `\r`)
)

// code puts text in a code span that nothing in the text can end.
func code(text string) string {
	fence, padding := "`", ""
	for _, run := range backticks.FindAllString(text, -1) {
		fence, padding = max(fence, run+"`"), " "
	}
	return fence + padding + lineBreak.Replace(text) + padding + fence
}

func escaped(prose string) string { return markup.ReplaceAllString(lineBreak.Replace(prose), `\$0`) }
