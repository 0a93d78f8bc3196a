//go:build unix

package adopt

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAParentFolderIsThatOfALinksTarget(t *testing.T) {
	for _, c := range []struct{ working, dir string }{{".", "link"}, {"link", "."}, {"link", "../root"}, {".", "link/../root"}, {".", "caller"}} {
		dir := files{
			"real/root/main.tf": `module "m" { source = "../m" }`, "real/m/main.tf": bucket, "m/main.tf": bucket,
			"caller/main.tf": `module "root" { source = "../link" }`,
		}.save(t)
		must(t, os.Symlink("real/root", filepath.Join(dir, "link")))
		t.Chdir(filepath.Join(dir, c.working))
		rewrite(t, Adopt, c.dir)
		wantIn(t, read(t, dir+"/real")["m/main.tf"], "provider = steady")
		wantFiles(t, dir+"/m", files{"main.tf": bucket})
	}
}

func TestWriteKeepsOwnersAndHardLinks(t *testing.T) {
	t.Chdir(files{"main.tf": bucket, "linked.tf": `data "google_cloud_run_locations" "l" {}`}.save(t))
	must(t, os.Link("linked.tf", "other.txt"))
	_ = os.Chown("main.tf", 1234, 1234) // Only the superuser can.
	owner := func() [2]uint32 {
		var stat syscall.Stat_t
		must(t, syscall.Stat("main.tf", &stat))
		return [2]uint32{stat.Uid, stat.Gid}
	}
	before := owner()
	rewrite(t, Adopt, ".")
	if wantIn(t, read(t, ".")["other.txt"], "provider = steady"); owner() != before {
		t.Errorf("the owner went from %v to %v", before, owner())
	}
}
