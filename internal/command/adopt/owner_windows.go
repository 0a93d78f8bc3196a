package adopt

import (
	"io/fs"
	"os"
)

// canReplace is false on Windows, where only a write in place keeps a file's owner and access list.
func canReplace(*os.File, fs.FileInfo) bool { return false }
