package child

import (
	"os"
	"os/exec"
	"syscall"
)

// arrangeSignals returns the signals that the console gives to each of its processes.
func arrangeSignals(*exec.Cmd) []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

func passOn(s os.Signal, command *exec.Cmd) error { return command.Process.Signal(s) }
