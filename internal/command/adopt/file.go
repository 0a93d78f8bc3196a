package adopt

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"steady.local/steady/internal/engine/tfmodule"
)

// ownFile is the file that adopt makes for blocks that fit in none of a module's own.
const ownFile = "steady_adopt.tf"

// file is one source file, and the edits that are planned for it.
type file struct {
	tfmodule.File
	// path is the name with links resolved.
	path    string
	tokens  hclsyntax.Tokens
	newline string
	edits   []edit
}

// edit puts text in place of a range of bytes.
type edit struct {
	start, end int
	text       string
}

func newFile(source tfmodule.File, path string) *file {
	f := &file{File: source, path: path, newline: "\n"}
	if line, _, _ := bytes.Cut(f.Text, []byte("\n")); bytes.HasSuffix(line, []byte("\r")) {
		f.newline = "\r\n"
	}
	if !f.IsJSON() {
		f.tokens, _ = hclsyntax.LexConfig(f.Text, f.Name, hcl.InitialPos) // It has parsed.
	}
	return f
}

func (f *file) isOwn() bool { return filepath.Base(f.Name) == ownFile }

func (f *file) at(r hcl.Range) string { return string(r.SliceBytes(f.Text)) }

// replace plans an edit. Modules that share a file through a link plan the same one twice.
func (f *file) replace(start, end int, text string) {
	if e := (edit{start, end, text}); !slices.Contains(f.edits, e) {
		f.edits = append(f.edits, e)
	}
}

// lines gives text the file's line endings, and indents each line but the first.
func (f *file) lines(text, indent string) string {
	text = strings.ReplaceAll(text, "\n  ", "\n"+f.indentStep())
	text = strings.ReplaceAll(text, "\n", f.newline+indent)
	return strings.ReplaceAll(text, f.newline+indent+f.newline, f.newline+f.newline)
}

func (f *file) indentStep() string {
	if bytes.Contains(f.Text, []byte("\n\t")) {
		return "\t"
	}
	return "  "
}

// edited returns the new text, or nil if the file is to go.
func (f *file) edited() ([]byte, error) {
	after, err := splice(f.Text, f.edits)
	if err == nil {
		_, err = tfmodule.Parse(f.Name, after)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot rewrite %s; edit it by hand, or use `steady terraform`: %w", f.Name, err)
	}
	if f.isOwn() && len(bytes.TrimSpace(after)) == 0 {
		return nil, nil
	}
	return after, nil
}

func splice(text []byte, edits []edit) ([]byte, error) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	spliced, done := []byte{}, 0
	for _, e := range edits {
		if e.start < done {
			return nil, fmt.Errorf("two edits overlap at byte %d", e.start)
		}
		spliced, done = append(append(spliced, text[done:e.start]...), e.text...), e.end
	}
	return append(spliced, text[done:]...), nil
}

// tokensFrom returns the tokens that start at or after an offset. The last is always the file's end.
func (f *file) tokensFrom(offset int) hclsyntax.Tokens {
	i, _ := slices.BinarySearchFunc(f.tokens, offset, func(t hclsyntax.Token, offset int) int { return t.Range.Start.Byte - offset })
	return f.tokens[i:]
}

// lineEnd finds the line break after an offset, where only comments lie between. It returns the
// offsets before and after that break.
func (f *file) lineEnd(offset int) (before, after int, ok bool) {
	for _, token := range f.tokensFrom(offset) {
		end := token.Range.End.Byte
		switch {
		case token.Type == hclsyntax.TokenEOF:
			return end, end, true
		case token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment:
			return offset, offset, false
		case bytes.HasSuffix(token.Bytes, []byte("\n")):
			return len(trimLineBreak(f.Text[:end])), end, true
		}
	}
	return offset, offset, false
}

func trimLineBreak(text []byte) []byte {
	if line, broken := bytes.CutSuffix(text, []byte("\n")); broken {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return text
}

// indentAt returns the white space that starts the line of an offset.
func (f *file) indentAt(offset int) string {
	line := f.Text[bytes.LastIndexByte(f.Text[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// wholeLines widens a range to its lines, if it shares them with comments at most.
func (f *file) wholeLines(start, end int) (from, to int, ok bool) {
	from = start - len(f.indentAt(start))
	_, to, ok = f.lineEnd(end)
	return from, to, ok && (from == 0 || f.Text[from-1] == '\n')
}
