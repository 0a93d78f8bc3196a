package overlay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/mod/sumdb/dirhash"
)

// modelled is the release of hashicorp/google whose schema is Steady's.
var modelled = version.Must(version.NewVersion("7.33.0"))

// oldestMajor is the first with effective_labels, without which a state cannot say who owns a key.
const oldestMajor = 5

const (
	lockFile      = ".terraform.lock.hcl"
	programPrefix = "terraform-provider-"
)

var googleAddress = regexp.MustCompile(`^[^/]+/(hashicorp|opentofu)/google(-beta)?$`)

// Incumbent is hashicorp/google or google-beta, as init installed it.
type Incumbent struct {
	Address string   `hcl:",label"`
	Version string   `hcl:"version"`
	Hashes  []string `hcl:"hashes,optional" json:"-"`
	Rest    hcl.Body `hcl:",remain" json:"-"`
	// Folder holds the package.
	Folder string
}

// DataDir returns the folder in which init keeps a root module's providers and modules.
func DataDir(dir string) string {
	data := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	if filepath.IsAbs(data) {
		return data
	}
	return filepath.Join(dir, data)
}

// Installed returns the incumbents that a root module's lock file selects.
func Installed(engine, dir string) ([]Incumbent, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory: name the root module's", dir)
	}
	file, cure := filepath.Join(dir, lockFile), "`"+filepath.Base(engine)+" init`"
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if needsInit(dir) {
			return nil, fmt.Errorf("%s is not initialised: run %s there first", dir, cure)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var lock struct {
		Providers []Incumbent `hcl:"provider,block"`
		Rest      hcl.Body    `hcl:",remain"`
	}
	parsed, diagnostics := hclsyntax.ParseConfig(text, file, hcl.InitialPos)
	if !diagnostics.HasErrors() {
		diagnostics = gohcl.DecodeBody(parsed.Body, nil, &lock)
	}
	if diagnostics.HasErrors() {
		return nil, fmt.Errorf("%s: %s: mend the lock file, or delete it and run %s", diagnostics[0].Subject, diagnostics[0].Summary, cure)
	}
	incumbents := slices.DeleteFunc(lock.Providers, func(p Incumbent) bool { return !googleAddress.MatchString(p.Address) })
	for n, incumbent := range incumbents {
		if _, err := version.NewVersion(incumbent.Version); err != nil {
			return nil, fmt.Errorf("%s: %q is not a version: mend the lock file, or delete it and run %s", file, incumbent.Version, cure)
		}
		incumbents[n].Folder = filepath.Join(DataDir(dir), "providers", incumbent.Address, incumbent.Version, runtime.GOOS+"_"+runtime.GOARCH)
	}
	return incumbents, nil
}

// needsInit tells a fresh directory from one with no providers, which never gets a lock file.
func needsInit(dir string) bool {
	_, err := os.Stat(DataDir(dir))
	entries, _ := os.ReadDir(dir) // The engine reports a directory that cannot be read.
	return err != nil && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json")); extension != ".tf" && extension != ".tofu" {
			return false
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		return bytes.Contains(text, []byte("google")) || bytes.Contains(text, []byte("module"))
	})
}

func (i Incumbent) String() string { return i.source() + " " + i.Version }

// source is the address without its host.
func (i Incumbent) source() string {
	_, source, _ := strings.Cut(i.Address, "/")
	return source
}

func (i Incumbent) release() *version.Version { return version.Must(version.NewVersion(i.Version)) }

func (i Incumbent) major() int { return i.release().Segments()[0] }

// isAhead reports whether it may know values, such as those of an enum, that Steady does not.
func (i Incumbent) isAhead() bool {
	return strings.HasSuffix(i.Address, "-beta") || i.release().GreaterThan(modelled)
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
		err = fmt.Errorf("%s in %s matches no checksum in %s", i, i.Folder, lockFile)
	}
	return err
}
