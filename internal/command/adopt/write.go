package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write saves every change or none. Each new text is complete on disk before the first file is
// replaced, and a file keeps its permissions and the links that lead to it.
func (r Rewrite) Write() error {
	drafts := make([]string, len(r.Changes))
	defer func() {
		for _, draft := range drafts {
			_ = os.Remove(draft) // Gone already, unless something failed.
		}
	}()
	for i, c := range r.Changes {
		var err error
		if drafts[i], err = draft(c.path, c.After); err != nil {
			return fmt.Errorf("cannot write %s, so no file was changed: %w", c.Name, err)
		}
	}
	for i, c := range r.Changes {
		if err := put(c.path, drafts[i]); err != nil {
			return errors.Join(fmt.Errorf("cannot replace %s, so the other files are put back: %w", c.Name, err), restore(r.Changes[:i]))
		}
	}
	return nil
}

func restore(changes []Change) error {
	var failures []error
	for _, c := range changes {
		old, err := draft(c.path, c.Before)
		if err == nil {
			err = put(c.path, old)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// draft writes text beside a path, under a name that engines ignore. No text needs no draft.
func draft(path string, text []byte) (string, error) {
	if text == nil {
		return "", nil
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".steady-*")
	if err != nil {
		return "", err
	}
	_, err = temporary.Write(text)
	return temporary.Name(), errors.Join(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close())
}

func put(path, draft string) error {
	if draft == "" {
		return os.Remove(path)
	}
	return os.Rename(draft, path)
}
