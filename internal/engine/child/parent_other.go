//go:build !linux

package child

import "syscall"

// DiesWithParent has no effect here: only Linux offers it.
func DiesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
