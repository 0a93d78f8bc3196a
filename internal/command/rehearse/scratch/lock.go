package scratch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/config"
)

// adaptLock removes from the copy's lock file each provider release that the configuration's version constraints do not allow, and returns
// a list of those. A repository whose pipeline runs `init -upgrade` often has such an outdated lock file. The other entries keep their
// checksums.
//
// Terraform and OpenTofu each lock a provider under their own registry's name. If only the other engine has locked a provider, adaptLock
// adds an entry with the same release for this engine, which would otherwise install the newest.
func (t *tree) adaptLock(root *module, modules []*module, dialect engine.Dialect) ([]MadeUp, error) {
	lock, err := config.ReadFile(filepath.Join(root.Path, engine.LockFile))
	if err != nil {
		return nil, nil //nolint:nilerr // There need be none, and the engine reports a malformed one.
	}

	entries, isLocked := lock.Blocks("provider", "source"), map[string]bool{}
	for _, entry := range entries {
		isLocked[entry.Labels[0]] = true
	}

	var unlocked []MadeUp
	editor := config.NewEditor(lock)
	for _, entry := range entries {
		source, release := entry.Labels[0], config.Definition{entry}.Constant("version")
		if !MayRun(source) {
			continue
		}

		if !allows(modules, source, release) {
			editor.BlankBlocks(entry)
			how := fmt.Sprintf("%s has %s, which the configuration does not allow, so it is the one that init -upgrade takes", engine.LockFile, release)
			unlocked = append(unlocked, MadeUp{"the release of " + source, how})
		} else if own := inOwnRegistry(source, dialect); !isLocked[own] {
			// Each registry builds its own packages, so the checksums do not carry over.
			editor.Insert(len(lock.Text), fmt.Sprintf("\nprovider %s {\n  version = %s\n}\n", config.Quote(own), config.Quote(release)))
		}
	}
	if !editor.HasEdits() {
		return nil, nil
	}

	text, err := editor.Edited()
	if err != nil {
		return nil, err
	}
	return unlocked, t.write(lock.Name, text)
}

// inOwnRegistry returns the address that a provider of either default registry has in an engine's own.
func inOwnRegistry(source string, dialect engine.Dialect) string {
	host, name, _ := strings.Cut(source, "/")
	if !slices.Contains(Registries, host) {
		return source
	}
	return dialect.Registry() + "/" + name
}

// isHeldBelowSix reports whether the constraints on hashicorp/google allow the latest release of neither 6 nor 7. That is mostly so because
// they ask for 5 or earlier.
func isHeldBelowSix(modules []*module) bool {
	const google = "hashicorp/google"
	return !allows(modules, google, "6.99.0") && !allows(modules, google, "7.99.0")
}

// allows reports whether a release of a provider meets every module's constraint on it.
func allows(modules []*module, source, release string) bool {
	locked, err := version.NewVersion(release)
	if err != nil {
		return true // The engine reports it.
	}

	for _, m := range modules {
		for _, required := range m.Settings("required_providers") {
			for name, entry := range required.Attributes() {
				// Comparing the last part of the address is enough, since no two providers that may run share it.
				isIt := strings.HasSuffix(source, "/"+filepath.Base(cmp.Or(m.Sources[name], name))) && !m.isForeign(name)
				constraint, err := version.NewConstraint(config.Constant(config.Member(entry.Expr, "version")))
				if isIt && err == nil && !constraint.Check(locked) {
					return false
				}
			}
		}
	}
	return true
}
