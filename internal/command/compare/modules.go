package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"steady.local/steady/internal/engine/tfmodule"
)

// declaration names a resource block. Its module is the path of module calls, as in "web.service".
type declaration struct{ module, resourceType, name string }

// modules has the bodies of each resource block. There are several where a file overrides another.
type modules map[declaration][]hcl.Body

var moduleCall = regexp.MustCompile(`module\.([^.\[]+)(?:\[(?:"(?:[^"\\]|\\.)*"|\d+)\])?`)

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
	file := filepath.Join(tfmodule.DataDir(dir, os.Getenv), "modules", "modules.json")
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s (%w): delete it, and run init again", file, err)
	}
	found := modules{}
	for _, module := range manifest.Modules {
		files, err := tfmodule.Read(tfmodule.Within(dir, module.Dir))
		// The manifest keeps modules that are no longer called, and the plan reports any other.
		if err != nil && module.Key == "" {
			return nil, err
		}
		for _, file := range files {
			for _, block := range tfmodule.Blocks(file.Body, "resource", "type", "name") {
				at := declaration{module.Key, block.Labels[0], block.Labels[1]}
				found[at] = append(found[at], block.Body)
			}
		}
	}
	return found, nil
}
