package scratch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"steady.local/steady/internal/engine/tfmodule"
)

// This file takes out of a module whatever reaches beyond the scratch folder and the emulator.

// keptSettings are the arguments of Google's providers that neither sign in nor say where to send requests.
var keptSettings = []string{
	"alias", "for_each", "version", "project", "region", "zone", "billing_project", "user_project_override", "default_labels",
	"add_terraform_attribution_label", "terraform_attribution_label_addition_strategy", "deletion_policy", "unconfigured",
}

func (m *module) disarm(t *tree, isRoot bool) error {
	for _, f := range m.files {
		m.disarmSettings(f)
		// An imported resource is created instead. A check only warns, and often calls the service that it checks.
		for _, block := range tfmodule.Blocks(f.Body, "import") {
			if to := tfmodule.Attribute(block.Body, "to"); to != nil {
				m.imported = append(m.imported, BlockOf(strings.Trim(string(to.Expr.Range().SliceBytes(f.Text)), `"${}`)))
			}
			f.removeBlock(block)
		}
		f.removeBlocks(f.Body, "check", "name")
		f.removeBlocks(f.Body, "action", "type", "name")
		for _, block := range slices.Concat(f.resources(), tfmodule.Blocks(f.Body, "removed")) {
			if block.Type == "removed" || !m.standIns[addressOf(block)] {
				disarmResource(f, block)
			}
		}
		for _, block := range tfmodule.Blocks(f.Body, "module", "name") {
			path, _ := filepath.Rel(t.path(m.dir), t.path(m.children[block.Labels[0]].dir)) // Both are absolute.
			f.setText(tfmodule.Attribute(block.Body, "source"), "./"+filepath.ToSlash(path))
			f.removeAttribute(tfmodule.Attribute(block.Body, "version"))
			m.dropForeignProviders(f, block)
		}
		m.standIn(f, isRoot)
	}
	return m.redirectArchives(t)
}

// disarmSettings edits the terraform and provider blocks.
func (m *module) disarmSettings(f *source) {
	for _, block := range tfmodule.Blocks(f.Body, "terraform") {
		f.removeBlocks(block.Body, "backend", "type")
		f.removeBlocks(block.Body, "state_store", "type")
		f.removeBlocks(block.Body, "provider_meta", "name")
		f.removeBlocks(block.Body, "cloud")
		f.removeBlocks(block.Body, "encryption")
	}
	for name, requirement := range f.requiredProviders() {
		if m.isForeign(name) {
			f.removeAttribute(requirement)
		}
	}
	for _, block := range tfmodule.Blocks(f.Body, "provider", "name") {
		if m.isForeign(block.Labels[0]) {
			f.removeBlock(block)
			continue
		}
		settings, _ := block.Body.JustAttributes() // It complains of blocks, and still returns the attributes.
		for name, setting := range settings {
			if m.setsZone = m.setsZone || name == "zone"; !slices.Contains(keptSettings, name) {
				f.removeAttribute(setting)
			}
		}
		if body, isNative := block.Body.(*hclsyntax.Body); isNative {
			for _, inner := range body.Blocks {
				f.removeBlock(inner.AsHCLBlock())
			}
		}
	}
}

func disarmResource(f *source, block *hcl.Block) {
	f.removeBlocks(block.Body, "provisioner", "type")
	f.removeBlocks(block.Body, "connection")
	for _, lifecycle := range tfmodule.Blocks(block.Body, "lifecycle") {
		f.removeBlocks(lifecycle.Body, "action_trigger")
		f.removeAttribute(tfmodule.Attribute(lifecycle.Body, "prevent_destroy"))
	}
	if block.Type == "resource" && block.Labels[0] == "time_sleep" { // On the emulator there is nothing to wait for.
		f.setText(tfmodule.Attribute(block.Body, "create_duration"), "0s")
		f.setText(tfmodule.Attribute(block.Body, "destroy_duration"), "0s")
	}
}

// redirectArchives keeps each archive_file's output in the scratch folder. An object whose source is spelled just like
// such an output follows it there.
func (m *module) redirectArchives(t *tree) error {
	before, after := t.redirection()
	outputs := map[string]bool{}
	for _, kind := range [][2]string{{"archive_file", "output_path"}, {"google_storage_bucket_object", "source"}} {
		for _, f := range m.files {
			for _, block := range f.resources() {
				path := tfmodule.Attribute(block.Body, kind[1])
				if path == nil || block.Labels[0] != kind[0] || m.standIns[addressOf(block)] {
					continue
				}
				spelling := string(path.Expr.Range().SliceBytes(f.Text))
				outputs[spelling] = outputs[spelling] || kind[0] == "archive_file"
				if outputs[spelling] && !f.wrap(path, before, after) {
					file, line := m.placeOf(block)
					return fmt.Errorf("%s:%d: the %s of %s must be one line of text", file, line, kind[1], addressOf(block))
				}
			}
		}
	}
	return nil
}
