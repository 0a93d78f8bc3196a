package overlay

import "syscall"

// diesWithParent has a child killed when the thread that started it ends, as it does after kill -9.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
