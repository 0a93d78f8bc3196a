package overlay

import "os"

// placeProgram copies, since a symbolic link needs a privilege.
func placeProgram(program, at string) error {
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	return os.WriteFile(at+".exe", content, 0o700)
}
