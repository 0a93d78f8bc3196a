package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"

	"steady.local/steady/internal/overlay"
)

// declaration names a resource block. Its module is the path of module calls, as in "web.service".
type declaration struct{ module, resourceType, name string }

// modules has the bodies of each resource block. There are several where a file overrides another.
type modules map[declaration][]hcl.Body

var (
	configurationFile = regexp.MustCompile(`^[^.#].*\.(tf|tofu)(\.json)?$`)
	moduleCall        = regexp.MustCompile(`module\.([^.\[]+)(?:\[(?:"(?:[^"\\]|\\.)*"|\d+)\])?`)
)

func (p planned) declaration() declaration {
	var calls []string
	for _, call := range moduleCall.FindAllStringSubmatch(p.Module, -1) {
		calls = append(calls, call[1])
	}
	return declaration{strings.Join(calls, "."), p.Type, p.Name}
}

// loadModules reads the root module and those that init installed.
func loadModules(dir string) (modules, error) {
	type installed struct{ Key, Dir string }
	manifest := struct{ Modules []installed }{[]installed{{Dir: "."}}}
	file := filepath.Join(overlay.DataDir(dir), "modules", "modules.json")
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s (%w): delete it, and run init again", file, err)
	}
	found, parser := modules{}, hclparse.NewParser()
	for _, module := range manifest.Modules {
		if !filepath.IsAbs(module.Dir) {
			module.Dir = filepath.Join(dir, module.Dir)
		}
		entries, _ := os.ReadDir(module.Dir) // The manifest keeps modules that are no longer called.
		for _, entry := range entries {
			if !configurationFile.MatchString(entry.Name()) || entry.IsDir() {
				continue
			}
			if err := found.add(parser, module.Key, filepath.Join(module.Dir, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (m modules) add(parser *hclparse.Parser, module, name string) error {
	parse := parser.ParseHCLFile
	if strings.HasSuffix(name, ".json") {
		parse = parser.ParseJSONFile
	}
	file, diagnostics := parse(name)
	if i := slices.IndexFunc(diagnostics, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError }); i >= 0 {
		if at := diagnostics[i].Subject; at != nil {
			name = fmt.Sprintf("%s:%d", name, at.Start.Line)
		}
		return fmt.Errorf("%s: %s: mend the file, and run again", name, diagnostics[i].Summary)
	}
	for _, block := range contentOf(file.Body, "", hcl.BlockHeaderSchema{Type: "resource", LabelNames: []string{"type", "name"}}).Blocks {
		at := declaration{module, block.Labels[0], block.Labels[1]}
		m[at] = append(m[at], block.Body)
	}
	return nil
}

// contentOf picks an attribute and blocks from a body. What else is wrong there, the engine says.
func contentOf(body hcl.Body, attribute string, blocks ...hcl.BlockHeaderSchema) *hcl.BodyContent {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: attribute}}, Blocks: blocks})
	return content
}
