//go:build unix

package overlay

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// arrangeSignals returns the signals that will reach the command without being passed on. On a
// terminal it stays in our process group, to read the keyboard. Elsewhere it gets its own, so that
// a signal to our whole group is not delivered twice.
func arrangeSignals(command *exec.Cmd) []os.Signal {
	command.SysProcAttr = diesWithParent()
	ours, _ := unix.Getpgid(0) // A process may always ask for its own.
	for _, stream := range []int{syscall.Stdin, syscall.Stdout, syscall.Stderr} {
		foreground, err := unix.IoctlGetInt(stream, unix.TIOCGPGRP)
		if err == nil && foreground == ours {
			return []os.Signal{os.Interrupt, syscall.SIGQUIT}
		}
		if err == nil {
			return nil
		}
	}
	command.SysProcAttr.Setpgid = true
	return nil
}

func placeProgram(program, at string) error { return os.Symlink(program, at) }
