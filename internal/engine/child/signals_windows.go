package child

import (
	"os"
	"os/exec"
)

// relay has nothing to do on Windows, where the console signals each of its processes.
type relay struct{}

func newRelay(*exec.Cmd) relay       { return relay{} }
func (relay) passOn(os.Signal) error { return nil }
func (relay) close()                 {}
