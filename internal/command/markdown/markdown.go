// Package markdown keeps users' text from being read as markup.
package markdown

import (
	"regexp"
	"strings"
)

var (
	backticks = regexp.MustCompile("`+")
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>&~@#$!|]")
	lineBreak = strings.NewReplacer("\n", `\n`, "\r", `\r`)
)

// Code puts text in a code span that nothing in the text can end.
func Code(text string) string {
	fence, padding := "`", ""
	for _, run := range backticks.FindAllString(text, -1) {
		fence, padding = max(fence, run+"`"), " "
	}
	return fence + padding + lineBreak.Replace(text) + padding + fence
}

// Escape returns prose on one line, with no markup and no mention in it.
func Escape(prose string) string { return markup.ReplaceAllString(lineBreak.Replace(prose), `\$0`) }
