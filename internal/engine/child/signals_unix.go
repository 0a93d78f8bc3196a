//go:build unix

package child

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
	command.SysProcAttr = DiesWithParent()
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

// passOn interrupts a command that has its own group as a terminal would, all of it, since a script
// does not hand an interrupt to its engine. Any other signal would kill the engine's providers.
func passOn(s os.Signal, command *exec.Cmd) error {
	if s == os.Interrupt && command.SysProcAttr.Setpgid {
		return syscall.Kill(-command.Process.Pid, syscall.SIGINT)
	}
	return command.Process.Signal(s)
}
