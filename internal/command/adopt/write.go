package adopt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write saves every change or none. Each new text is complete on disk before the first file is
// replaced, and only until then does a cancelled context stop it. A file keeps its permissions, its
// owner and the links that lead to it.
func (r Rewrite) Write(ctx context.Context) error {
	defer func() {
		for _, c := range r.Changes {
			_ = os.Remove(draftOf(c.path)) // It is gone already, unless something failed.
		}
	}()
	commits := make([]func() error, len(r.Changes))
	for i, c := range r.Changes {
		var err error
		if commits[i], err = stage(c.path, c.After); err != nil {
			return fmt.Errorf("cannot write %s, so no file was changed: %w", c.Name, err)
		}
		if ctx.Err() != nil {
			return errors.New("interrupted, so no file was changed")
		}
	}
	for i, c := range r.Changes {
		if err := commits[i](); err != nil {
			return errors.Join(fmt.Errorf("cannot replace %s, so the files are put back: %w", c.Name, err), restore(r.Changes[:i+1]))
		}
	}
	return nil
}

func restore(changes []Change) error {
	var failures []error
	for _, c := range changes {
		commit, err := stage(c.path, c.Before)
		if err == nil {
			err = commit()
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// draftOf returns a name that engines ignore. It is always the same, so that a run clears away
// what a killed one left.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), ".steady-"+filepath.Base(path)+".draft")
}

// stage writes a draft beside a file, and returns the step that puts it in the file's place. With
// no text, that step removes the file.
func stage(path string, text []byte) (commit func() error, err error) {
	mode := fs.FileMode(0o644)
	old, missing := os.Stat(path)
	if missing == nil {
		mode = old.Mode().Perm()
		if err := checkWritable(path, mode); err != nil {
			return nil, err
		}
	}
	if text == nil {
		return func() error { return os.Remove(path) }, nil
	}
	_ = os.Remove(draftOf(path))
	draft, err := os.OpenFile(draftOf(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	commit = func() error { return os.Rename(draft.Name(), path) }
	if missing == nil && !canReplace(draft, old) {
		// The draft has shown that the disk has room for the new text. It is removed to free that room for the write in place.
		commit = func() error { return errors.Join(os.Remove(draft.Name()), os.WriteFile(path, text, mode)) }
	}
	_, err = draft.Write(text)
	return commit, errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close())
}

// checkWritable is needed because a rename asks only for rights on the folder. It looks at the mode
// too, since the superuser may open any file.
func checkWritable(path string, mode fs.FileMode) error {
	if mode&0o222 == 0 {
		return errors.New("it is read-only")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
