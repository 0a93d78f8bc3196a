package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/mod/sumdb/dirhash"

	"steady.local/steady/internal/engine/tfmodule"
)

// modelled is the release of hashicorp/google whose schema is Steady's.
var modelled = version.Must(version.NewVersion("7.33.0"))

// oldestMajor is the first with effective_labels, without which a state cannot say who owns a key.
const oldestMajor = 5

const programPrefix = "terraform-provider-"

// Incumbent is hashicorp/google or google-beta, as init installed it.
type Incumbent struct {
	tfmodule.Locked
	// Folder holds the package.
	Folder string
}

// Installed returns the incumbents that a root module's lock file selects.
func Installed(engine, dir string) ([]Incumbent, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory: name the root module's", dir)
	}
	dir, err := tfmodule.Resolve(dir)
	if err != nil {
		return nil, err
	}
	locked, err := tfmodule.LockedGoogle(dir)
	cure := "`" + filepath.Base(engine) + " init`"
	switch {
	case errors.Is(err, fs.ErrNotExist) && needsInit(dir):
		return nil, fmt.Errorf("%s is not initialised: run %s there first", dir, cure)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: mend the lock file, or delete it and run %s", err, cure)
	}
	var incumbents []Incumbent
	for _, l := range locked {
		folder := filepath.Join(tfmodule.DataDir(dir, os.Getenv), "providers", l.Address, l.Version.Original(), runtime.GOOS+"_"+runtime.GOARCH)
		incumbents = append(incumbents, Incumbent{l, folder})
	}
	return incumbents, nil
}

// needsInit tells a fresh directory from one with no providers, which never gets a lock file, and
// with no modules either gets no data folder.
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

func (i Incumbent) String() string { return i.Source() + " " + i.Version.Original() }

// isAhead reports whether it may know values, such as those of an enum, that Steady does not.
func (i Incumbent) isAhead() bool {
	return strings.HasSuffix(i.Address, "-beta") || i.Version.GreaterThan(modelled)
}

func (i Incumbent) serves(what, reason string) string {
	return fmt.Sprintf("%s serves %s: %s", i, what, reason)
}

func (i Incumbent) programName() string { return programPrefix + path.Base(i.Address) }

// program finds the executable as engines do: it is the first file named after the provider.
func (i Incumbent) program() (string, error) {
	entries, _ := os.ReadDir(i.Folder) // A missing folder is a missing program.
	for _, entry := range entries {
		rest, named := strings.CutPrefix(entry.Name(), i.programName())
		if named && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Join(i.Folder, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("%s is not installed in %s", i, i.Folder)
}

// verify checks the package against the lock file, which the engine skips for an overridden provider.
func (i Incumbent) verify() error {
	if _, err := i.program(); err != nil || len(i.Hashes) == 0 {
		return err
	}
	folder, err := filepath.EvalSymlinks(i.Folder)
	if err != nil {
		return err
	}
	hash, err := dirhash.HashDir(folder, "", dirhash.Hash1)
	if err == nil && !slices.Contains(i.Hashes, hash) {
		err = fmt.Errorf("%s in %s matches no checksum in %s", i, i.Folder, tfmodule.LockFile)
	}
	return err
}
