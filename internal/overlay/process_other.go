//go:build !linux

package overlay

import "syscall"

// diesWithParent has no effect here: only Linux offers it.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
