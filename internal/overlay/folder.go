package overlay

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// An engine starts a plugin several times in one run. Those processes and the launcher share what
// they know through the run's temporary folder, which has a subfolder for each incumbent.
const (
	// IncumbentFile, in a subfolder, holds the Incumbent as JSON.
	IncumbentFile = "incumbent.json"
	notesFile     = "notes"
)

// AppendLine adds a line to a file in one write, so that concurrent writers do not mix.
func AppendLine(name, line string) error {
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// NoteWriter returns a plugin's way to reach the user's standard error. A warning would go to the
// engine's standard output, and once for every resource.
func NoteWriter(folder string) func(note string) {
	var written sync.Map
	return func(note string) {
		if _, again := written.LoadOrStore(note, true); !again {
			// A note that cannot be written must not fail the call that it is about.
			_ = AppendLine(filepath.Join(folder, notesFile), strings.Join(strings.Fields(note), " "))
		}
	}
}

// RelayNotes says each note once until it is stopped. It does not wait for the end, since an
// apply asks for approval before that.
func RelayNotes(folder string, say func(string)) (stop func()) {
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
	stopping := make(chan struct{})
	go func() {
		for ticks := time.Tick(50 * time.Millisecond); ; relay() {
			select {
			case <-ticks:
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
