package overlay

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// An engine starts a plugin several times in one run. Those processes and Run share what they
// know through files in the run's temporary folder, which has one home for each incumbent.
const (
	incumbentFile  = "incumbent.json"
	schemaFile     = "schema.json"
	identitiesFile = "identities.json"
	notesFile      = "notes"
)

// store replaces a file in one step, since another process may be reading it.
func store[T any](home, name string, content T) error {
	file, err := os.CreateTemp(home, "part")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(content), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(home, name))
}

func load[T any](home, name string) (T, error) {
	var content T
	text, err := os.ReadFile(filepath.Join(home, name))
	if err == nil {
		err = json.Unmarshal(text, &content)
	}
	return content, err
}

// noteWriter returns a plugin's way to reach the user's standard error. A warning would go to the
// engine's standard output, and once for every resource.
func noteWriter(folder string) func(note string) {
	var written sync.Map
	return func(note string) {
		if _, again := written.LoadOrStore(note, true); again {
			return
		}
		// A note that cannot be written must not fail the call that it is about.
		if file, err := os.OpenFile(filepath.Join(folder, notesFile), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			_, _ = file.WriteString(strings.Join(strings.Fields(note), " ") + "\n")
			_ = file.Close()
		}
	}
}

// relayNotes says each note once until it is stopped. It does not wait for the end, since an
// apply asks for approval before that.
func relayNotes(folder string, say func(string)) (stop func()) {
	said := map[string]bool{}
	relay := func() {
		text, _ := os.ReadFile(filepath.Join(folder, notesFile)) // It exists from the first note on.
		for line := range strings.Lines(string(text)) {
			if note, whole := strings.CutSuffix(line, "\n"); whole && !said[note] {
				said[note] = true
				say(note)
			}
		}
	}
	stopping, ticks := make(chan struct{}), time.Tick(50*time.Millisecond)
	go func() {
		for {
			select {
			case <-ticks:
				relay()
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		stopping <- struct{}{}
		relay()
	}
}
