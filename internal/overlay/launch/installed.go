package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/mod/sumdb/dirhash"

	"steady.local/steady/internal/engine/cliconfig"
	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/overlay"
)

// oldestMajor is the first with effective_labels, without which a state cannot say who owns a key.
const oldestMajor = 5

// Locked returns the releases of hashicorp/google and google-beta that a root module's lock file selects.
func Locked(engine, dir string) ([]tfmodule.Locked, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory: name the root module's", dir)
	}
	locked, err := tfmodule.LockedGoogle(dir)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && needsInit(dir):
		dir, _ = tfmodule.Resolve(dir) // It exists.
		return nil, fmt.Errorf("%s is not initialised: run `%s init` there first", dir, filepath.Base(engine))
	case err != nil && !missing:
		return nil, fmt.Errorf("%w: mend the lock file, or delete it and run `%s init`", err, filepath.Base(engine))
	}
	return locked, nil
}

// incumbentsToOverlay returns the installed providers that Steady can stand in for.
func incumbentsToOverlay(engine, dir string, settings *cliconfig.Config, say func(string)) ([]overlay.Incumbent, error) {
	locked, err := Locked(engine, dir)
	if err == nil && len(locked) == 0 {
		say("this directory uses neither hashicorp/google nor hashicorp/google-beta, so the overlay has no effect")
	}
	var incumbents []overlay.Incumbent
	for _, release := range locked {
		switch incumbent := (overlay.Incumbent{Locked: release, ServesAll: release.Major() < oldestMajor}); {
		case settings.Overrides(release.Source()):
			say("the CLI configuration has its own dev_overrides entry for " + release.Source() + ", which serves every resource")
		default:
			if incumbent.Program, incumbent.Checksum, err = verifiedProgram(dir, release); err != nil {
				return nil, fmt.Errorf("%s %w: run `%s init` again", incumbent, err, filepath.Base(engine))
			}
			if incumbents = append(incumbents, incumbent); incumbent.ServesAll {
				say(incumbent.Serves("every resource", fmt.Sprintf("Steady stands in for %d.x and later only", oldestMajor)))
			}
		}
	}
	return incumbents, err
}

// needsInit reports whether a folder with no lock file still needs init. One that uses no providers
// and no modules has neither a lock file nor a data folder even after init.
func needsInit(dir string) bool {
	if _, err := os.Stat(tfmodule.DataDir(dir, os.Getenv)); err == nil {
		return false
	}
	files, _ := tfmodule.Read(dir) // The engine reports what cannot be read.
	return slices.ContainsFunc(files, func(f tfmodule.File) bool {
		resources := slices.Concat(tfmodule.Blocks(f.Body, "resource", "type", "name"), tfmodule.Blocks(f.Body, "data", "type", "name"))
		return len(tfmodule.Blocks(f.Body, "module", "name")) > 0 ||
			slices.ContainsFunc(resources, func(b *hcl.Block) bool { return strings.HasPrefix(b.Labels[0], "google_") })
	})
}

func programName(l tfmodule.Locked) string { return "terraform-provider-" + l.Address.Type }

// verifiedProgram finds the executable as engines do: it is the first file named after the provider.
// It checks the package against the lock file, which the engine skips for an overridden provider.
func verifiedProgram(dir string, l tfmodule.Locked) (program, checksum string, _ error) {
	place := filepath.Join(tfmodule.DataDir(dir, os.Getenv), "providers", l.Address.String(), l.Version.Original(), runtime.GOOS+"_"+runtime.GOARCH)
	folder, _ := tfmodule.Resolve(place) // A missing folder is a missing program.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if rest, named := strings.CutPrefix(entry.Name(), programName(l)); named && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			hash, err := dirhash.HashDir(folder, "", dirhash.Hash1)
			if err != nil || len(l.Hashes) > 0 && !slices.Contains(l.Hashes, hash) {
				return "", "", cmp.Or(err, fmt.Errorf("in %s matches no checksum in %s", place, tfmodule.LockFile))
			}
			return filepath.Join(folder, entry.Name()), hash, nil
		}
	}
	return "", "", fmt.Errorf("is not installed in %s", place)
}
