package report

import (
	"fmt"
	"strings"
	"unicode"

	"steady.local/steady/internal/command/markdown"
)

var titles = map[Kind]string{
	Refused: "Google would refuse it", LuckOfOrder: "It works only by luck of order", DoesNotSettle: "It does not settle",
	Destructive: "The change replaces or deletes something that holds data or serves traffic", Undestroyable: "It cannot be destroyed",
}

// style is the difference between plain text and Markdown. The texts are formats.
type style struct {
	verdict, heading, item, detail string
	code, prose                    func(string) string
}

// Text returns the report for a terminal.
func (r Report) Text() string {
	return r.render(style{"%s\n", "\n%s:\n", "  %s\n", "    %s\n", Printable, Printable})
}

// Markdown returns the report for a pull request.
func (r Report) Markdown() string {
	return r.render(style{"**%s**\n", "\n### %s\n\n", "- %s\n", "  - %s\n", markdown.Code, func(text string) string { return markdown.Escape(Printable(text)) }})
}

// Printable returns text on one line, with nothing in it that would steer a terminal.
func Printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
}

func (r Report) render(s style) string {
	var text strings.Builder
	write := func(format, line string) { fmt.Fprintf(&text, format, line) }
	write(s.verdict, s.prose(r.verdict()))
	for i, f := range r.Findings {
		if i == 0 || f.Kind != r.Findings[i-1].Kind {
			write(s.heading, titles[f.Kind])
		}
		write(s.item, s.code(f.Resource)+" ("+s.code(fmt.Sprintf("%s:%d", f.File, f.Line))+")")
		write(s.detail, s.prose(f.Reason))
		if f.Fix != "" {
			write(s.detail, s.prose(f.Fix))
		}
	}
	if len(r.Assumed)+len(r.AssumedAPIs) > 0 {
		write(s.heading, "Assumed to exist")
	}
	for _, thing := range r.Assumed {
		write(s.item, s.prose(thing))
	}
	if len(r.AssumedAPIs) > 0 {
		write(s.item, "enabled APIs: "+list(r.AssumedAPIs, len(r.AssumedAPIs), s.code))
	}
	if len(r.Modelled)+len(r.Generic) > 0 {
		write(s.heading, "Checked")
	}
	if len(r.Modelled) > 0 {
		write(s.item, "by a modelled service: "+count(len(r.Modelled), "resource"))
	}
	if len(r.Generic) > 0 {
		write(s.item, "by a generic service, which refuses little: "+list(r.Generic, longestList, s.code))
	}
	if len(r.NotChecked) > 0 {
		write(s.heading, "Not checked")
	}
	var group []string
	for i, u := range r.NotChecked {
		if group = append(group, u.What); i+1 == len(r.NotChecked) || r.NotChecked[i+1].Why != u.Why {
			write(s.item, list(group, longestList, s.code)+": "+s.prose(u.Why))
			group = nil
		}
	}
	return text.String()
}

func (r Report) verdict() string {
	verdict := "The rehearsal found nothing"
	if len(r.Findings) > 0 {
		verdict = "The rehearsal found " + count(len(r.Findings), "problem")
	}
	if r.From != "" {
		verdict += " in the change from " + r.From
	}
	if len(r.NotChecked) > 0 {
		return verdict + ", and did not check everything."
	}
	return verdict + "."
}

// longestList keeps a line readable. The JSON form has every address.
const longestList = 8

func list(items []string, most int, code func(string) string) string {
	var shown []string
	for _, item := range items[:min(most, len(items))] {
		shown = append(shown, code(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-most)
	}
	return strings.Join(shown, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
