package overlay

import (
	"os"
	"os/exec"
	"syscall"
)

// arrangeSignals returns the signals that the console gives to each of its processes.
func arrangeSignals(*exec.Cmd) []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// placeProgram copies, since a symbolic link needs a privilege.
func placeProgram(program, at string) error {
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	return os.WriteFile(at+".exe", content, 0o700)
}
