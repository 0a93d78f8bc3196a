package adopt

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"steady.local/steady/internal/engine/tfmodule"
)

// This file has the edits in pairs: each removal is the exact inverse of an addition. What an
// addition overwrites it records in a comment of the form /* was ... */.

func was(old string) string { return " /* was " + old + " */" }

var (
	wasComment = regexp.MustCompile(`^/\* was (.+) \*/$`)
	wasOneLine = regexp.MustCompile(`^\{([ \t]*)(?:\.\.\.([ \t]*))?\}$`)
)

// recorded returns what the comment at an offset records, and where that comment ends.
func (f *file) recorded(offset int) (old string, end int) {
	if token := f.tokensFrom(offset)[0]; token.Type == hclsyntax.TokenComment {
		if match := wasComment.FindSubmatch(token.Bytes); match != nil {
			return string(match[1]), token.Range.End.Byte
		}
	}
	return "", offset
}

// addLines puts items at the top of braces that span lines. A blank line follows them, so that
// the formatter has no reason to realign the user's lines.
func (f *file) addLines(brace int, items []string) bool {
	_, top, spansLines := f.lineEnd(brace + 1)
	if !spansLines {
		return false
	}
	indent := f.indentAt(brace) + f.indentStep()
	for _, token := range f.tokensFrom(top) {
		if token.Type == hclsyntax.TokenIdent {
			indent = f.indentAt(token.Range.Start.Byte)
		}
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			break
		}
	}
	f.replace(top, top, indent+f.lines(strings.Join(items, "\n"), indent)+f.newline+f.newline)
	return true
}

// removeItems takes attributes, or an object's entries, out of braces. The ranges are in order.
func (f *file) removeItems(brace int, items []hcl.Range) {
	_, top, _ := f.lineEnd(brace + 1)
	for _, item := range items {
		end := item.End.Byte
		if next := f.tokensFrom(end)[0]; next.Type == hclsyntax.TokenComma {
			end = next.Range.End.Byte
		}
		from, to, alone := f.wholeLines(item.Start.Byte, end)
		if !alone {
			f.replace(len(bytes.TrimRight(f.Text[:item.Start.Byte], " \t")), end, "")
			continue
		}
		if from == top {
			if next := f.tokensFrom(to)[0]; next.Type == hclsyntax.TokenNewline {
				to = next.Range.End.Byte
			}
			top = to
		}
		f.replace(from, to, "")
	}
}

// addEntries puts entries at the start of an object expression.
func (f *file) addEntries(object hcl.Expression, entries []string) {
	if brace := object.Range().Start.Byte; !f.addLines(brace, entries) {
		var inline strings.Builder
		for _, entry := range entries {
			inline.WriteString(" " + strings.Join(strings.Fields(entry), " ") + ",")
		}
		f.replace(brace+1, brace+1, inline.String())
	}
}

// addAttribute opens a one-line block up, since that may hold one attribute only.
func (b *block) addAttribute(attribute string) {
	f, brace, end := b.file, b.syntax.OpenBraceRange.Start.Byte, b.syntax.CloseBraceRange.Start.Byte
	if f.addLines(brace, []string{attribute}) {
		return
	}
	inside, outer := string(f.Text[brace+1:end]), f.indentAt(brace)
	content, indent := strings.Trim(inside, " \t"), outer+f.indentStep()
	shape, rest := inside, ""
	if content != "" {
		shape, rest = strings.Replace(inside, content, "...", 1), f.newline+indent+content+f.newline
	}
	f.replace(brace+1, end, f.lines("\n"+attribute, indent)+was("{"+shape+"}")+f.newline+rest+outer)
}

// removeAttribute closes a block up again if it was on one line and still fits there.
func (b *block) removeAttribute(name string) {
	f, brace, end := b.file, b.syntax.OpenBraceRange.Start.Byte, b.syntax.CloseBraceRange.Start.Byte
	attribute := b.syntax.Body.Attributes[name].SrcRange
	old, after := f.recorded(attribute.End.Byte)
	content := strings.TrimSpace(string(f.Text[after:end]))
	if spaces := wasOneLine.FindStringSubmatch(old); spaces != nil && len(bytes.TrimSpace(f.Text[brace+1:attribute.Start.Byte])) == 0 {
		line := spaces[1] + content + spaces[2]
		if _, err := tfmodule.Parse("", []byte("block {"+line+"}")); err == nil {
			f.replace(brace+1, end, line)
			return
		}
	}
	f.removeItems(brace, []hcl.Range{attribute})
}

// addAfter puts a block below this one.
func (b *block) addAfter(text string) {
	end, _, _ := b.file.lineEnd(b.syntax.CloseBraceRange.End.Byte)
	b.file.replace(end, end, b.file.newline+b.file.newline+text)
}

// addBlock puts a block at the end of the file.
func (f *file) addBlock(text string) {
	if len(f.Text) > 0 || len(f.edits) > 0 {
		text = "\n" + text
	}
	f.replace(len(f.Text), len(f.Text), strings.ReplaceAll(text+"\n", "\n", f.newline))
}

// remove takes the block out with the blank line above it.
func (b *block) remove() {
	f, span := b.file, b.syntax.Range()
	start := len(trimLineBreak(trimLineBreak(bytes.TrimRight(f.Text[:span.Start.Byte], " \t"))))
	end, _, _ := f.lineEnd(span.End.Byte)
	f.replace(start, end, "")
}
