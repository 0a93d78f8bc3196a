package overlay

import (
	"errors"
	"slices"
	"testing"
)

func TestNotesAreSaidOnceAcrossProcesses(t *testing.T) {
	folder := t.TempDir()
	var said []string
	stop := RelayNotes(folder, func(note string) { said = append(said, note) })
	for range 2 {
		write := NoteWriter(folder)
		write("one")
		write(errors.Join(errors.New("two"), errors.New("lines")).Error())
	}
	if stop(); !slices.Equal(said, []string{"one", "two lines"}) {
		t.Errorf("said %q", said)
	}
}
