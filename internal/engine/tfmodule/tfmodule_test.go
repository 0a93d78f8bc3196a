package tfmodule

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestReadTakesWhatEnginesTake(t *testing.T) {
	files, err := Read(folderOf(t, map[string]string{
		"main.tf": "", "#1.tofu": "", "override.tf.json": "{}", "my_override.tofu": "", "override.old.tf": "", "nooverride.tf": "",
		".#main.tf": "{", "main.tf~": "{", "a.tfvars": "{", "folder.tf/inner.tf": "{",
	}))
	overrides := map[string]bool{}
	for _, file := range files {
		overrides[filepath.Base(file.Name)] = file.IsOverride()
	}
	want := map[string]bool{"main.tf": false, "#1.tofu": false, "override.tf.json": true, "my_override.tofu": true, "override.old.tf": false, "nooverride.tf": false}
	if difference := cmp.Diff(want, overrides); difference != "" || err != nil {
		t.Error(err, difference)
	}
}

func TestBrokenSourceGetsOneLine(t *testing.T) {
	for name, text := range map[string]string{"a.tf": "locals {\n  a = \n}\n", "a.tf.json": "{\n\"a\" 1}"} {
		if _, err := Read(folderOf(t, map[string]string{name: text})); err == nil || !strings.Contains(err.Error(), name+":2: ") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
