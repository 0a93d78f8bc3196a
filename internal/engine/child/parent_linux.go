package child

import "syscall"

// DiesWithParent has a child killed when the thread that started it ends, as it does after kill -9.
func DiesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
