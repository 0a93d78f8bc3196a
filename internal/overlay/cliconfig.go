package overlay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/printer"
	"github.com/hashicorp/hcl/hcl/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// cliConfig is all of the user's CLI configuration. An engine that is given a file reads no other,
// and takes one provider_installation block only, so the overlay has to merge its entry into a copy.
type cliConfig struct {
	devOverrides map[string]string
	// methods are the rest of provider_installation, and others all that is outside it.
	methods, others []*ast.ObjectItem
}

func loadCLIConfig(engine string) (*cliConfig, error) {
	config := &cliConfig{devOverrides: map[string]string{}}
	for _, file := range cliConfigFiles(strings.HasPrefix(filepath.Base(engine), "tofu")) {
		text, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = config.add(text)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the CLI configuration, so mend %s: %s", file, strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	return config, nil
}

// cliConfigFiles returns the files that the engine would read, in its order.
func cliConfigFiles(tofu bool) []string {
	if file := cmp.Or(os.Getenv("TF_CLI_CONFIG_FILE"), os.Getenv("TERRAFORM_CONFIG")); file != "" {
		return []string{file}
	}
	home, _ := os.UserHomeDir() // With no home there are no such files.
	terraformFile, tofuFile, folder, xdg := ".terraformrc", ".tofurc", ".terraform.d", os.Getenv("XDG_CONFIG_HOME")
	if runtime.GOOS == "windows" {
		home, terraformFile, tofuFile, folder, xdg = os.Getenv("APPDATA"), "terraform.rc", "tofu.rc", "terraform.d", ""
	}
	files, folders := []string{filepath.Join(home, terraformFile)}, []string{filepath.Join(home, folder)}
	if tofu {
		files = slices.Insert(files, 0, filepath.Join(home, tofuFile))
	}
	if tofu && xdg != "" {
		files, folders = append(files, filepath.Join(xdg, "opentofu", "tofurc")), append(folders, filepath.Join(xdg, "opentofu"))
	}
	files, folder = []string{firstPresent(files)}, firstPresent(folders)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

func firstPresent(paths []string) string {
	return paths[max(0, slices.IndexFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}))]
}

func (c *cliConfig) add(text []byte) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return err
	}
	file, err := hcl.ParseBytes(text)
	if err != nil {
		return err
	}
	for _, item := range itemsOf(file.Node) {
		if item.Keys[0].Token.Value() != "provider_installation" {
			c.others = append(c.others, item)
			continue
		}
		for _, method := range inside(item) {
			if method.Keys[0].Token.Value() != "dev_overrides" {
				method.Assign = token.Pos{} // JSON's colon would be printed as an equals sign.
				c.methods = append(c.methods, method)
			} else if err := hcl.DecodeObject(&c.devOverrides, method.Val); err != nil {
				return err
			}
		}
	}
	return nil
}

// inside returns a block's items. The JSON parser folds nested objects into one item's keys.
func inside(block *ast.ObjectItem) []*ast.ObjectItem {
	if len(block.Keys) > 1 {
		return []*ast.ObjectItem{{Keys: block.Keys[1:], Val: block.Val}}
	}
	return itemsOf(block.Val)
}

func itemsOf(node ast.Node) []*ast.ObjectItem {
	switch node := node.(type) {
	case *ast.ObjectList:
		return node.Items
	case *ast.ObjectType:
		return node.List.Items
	}
	return nil
}

func (c *cliConfig) overrides(source string) bool {
	for address := range c.devOverrides {
		if strings.HasSuffix("/"+strings.ToLower(address), "/"+source) {
			return true
		}
	}
	return false
}

func (c *cliConfig) text() ([]byte, error) {
	var text bytes.Buffer
	err := printer.Fprint(&text, &ast.ObjectList{Items: c.others})
	text.WriteString("\nprovider_installation {\ndev_overrides {\n")
	for _, address := range slices.Sorted(maps.Keys(c.devOverrides)) {
		fmt.Fprintf(&text, "%q = %q\n", address, c.devOverrides[address])
	}
	text.WriteString("}\n")
	if len(c.methods) == 0 {
		text.WriteString("direct {}")
	}
	err = errors.Join(err, printer.Fprint(&text, &ast.ObjectList{Items: c.methods}))
	text.WriteString("\n}\n")
	return text.Bytes(), err
}
