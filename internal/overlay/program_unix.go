//go:build unix

package overlay

import "os"

func placeProgram(program, at string) error { return os.Symlink(program, at) }
