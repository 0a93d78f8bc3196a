//go:build unix

package adopt

import (
	"io/fs"
	"os"
	"syscall"
)

// canReplace gives a draft the old file's owner and group. It reports false if that is not allowed,
// or if a rename would part the file from its other hard links.
func canReplace(draft *os.File, old fs.FileInfo) bool {
	stat, ok := old.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1 && draft.Chown(int(stat.Uid), int(stat.Gid)) == nil
}
