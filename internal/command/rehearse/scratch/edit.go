package scratch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/engine/tfmodule"
)

// source is a file and the edits to make to it.
type source struct {
	tfmodule.File
	edits []edit
}

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// jsonComment is the name of a property that HCL's JSON syntax passes over, with all that it holds.
const jsonComment = `"//"`

// edited returns the new text. An edit inside an earlier or wider one has no effect.
func (f *source) edited() []byte {
	isInsertion := func(e edit) int { return min(1, e.end-e.start) }
	slices.SortStableFunc(f.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, isInsertion(a)-isInsertion(b), b.end-a.end) })
	var text []byte
	at := 0
	for _, e := range f.edits {
		if e.start >= at {
			text, at = append(append(text, f.Text[at:e.start]...), e.text...), e.end
		}
	}
	return append(text, f.Text[at:]...)
}

func (f *source) replace(at hcl.Range, text string) {
	f.edits = append(f.edits, edit{at.Start.Byte, at.End.Byte, text})
}

func (f *source) insert(at hcl.Pos, text string) { f.replace(hcl.Range{Start: at, End: at}, text) }

// replaceItem replaces a whole attribute or block by text that takes as many lines.
func (f *source) replaceItem(at hcl.Range, line string) {
	f.replace(at, line+strings.Repeat("\n", bytes.Count(at.SliceBytes(f.Text), []byte("\n"))))
}

// removeAttribute does nothing for nil.
func (f *source) removeAttribute(attribute *hcl.Attribute) {
	switch {
	case attribute == nil:
	case f.IsJSON():
		f.replace(attribute.NameRange, jsonComment)
	default:
		f.replaceItem(attribute.Range, "")
	}
}

// removeBlock, in JSON, also removes the other blocks under the same property.
func (f *source) removeBlock(block *hcl.Block) {
	file, isNative := f.Body.(*hclsyntax.Body)
	if !isNative {
		f.replace(block.TypeRange, jsonComment)
		return
	}
	// Only the syntax tree knows where a block ends.
	for blocks := file.Blocks; ; {
		at, isIt := slices.BinarySearchFunc(blocks, block.TypeRange.Start.Byte, func(b *hclsyntax.Block, start int) int { return b.TypeRange.Start.Byte - start })
		if isIt {
			f.replaceItem(blocks[at].Range(), "")
			return
		}
		blocks = blocks[at-1].Body.Blocks
	}
}

func (f *source) removeBlocks(body hcl.Body, kind string, labels ...string) {
	for _, block := range tfmodule.Blocks(body, kind, labels...) {
		f.removeBlock(block)
	}
}

// setText gives an attribute a constant value. It does nothing for nil.
func (f *source) setText(attribute *hcl.Attribute, text string) {
	switch {
	case attribute == nil:
	case f.IsJSON():
		f.replace(attribute.Expr.Range(), quoteJSON(text))
	default:
		f.replaceItem(attribute.Range, attribute.Name+" = "+Quote(text))
	}
}

// wrap puts native syntax around an attribute's text expression. It reports false for a JSON value that is not one line of text.
func (f *source) wrap(attribute *hcl.Attribute, before, after string) bool {
	at := attribute.Expr.Range()
	if !f.IsJSON() {
		if bytes.HasPrefix(at.SliceBytes(f.Text), []byte("<<")) {
			after = "\n" + after
		}
		f.insert(at.Start, before)
		f.insert(at.End, after)
		return true
	}
	// A heredoc, like a JSON string, is a template with no escapes of its own.
	var template string
	if json.Unmarshal(at.SliceBytes(f.Text), &template) != nil || strings.ContainsAny(template, "\r\n") {
		return false
	}
	f.replace(at, quoteJSON("${"+before+"chomp(<<STEADY_END\n"+template+"\nSTEADY_END\n)"+after+"}"))
	return true
}

// Quote returns text as a string of the native syntax.
func Quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

func quoteJSON(text string) string {
	encoded, _ := json.Marshal(text) // Any text can be encoded.
	return string(encoded)
}
