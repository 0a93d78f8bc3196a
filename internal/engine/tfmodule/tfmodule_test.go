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

func TestNestingHasALimit(t *testing.T) {
	for _, c := range []struct{ name, before, open, middle, close, after string }{
		{"a.tf", "a = ", "(", "1", ")", ""}, {"a.tf", "a = ", "[\n", "1", "]", ""}, {"a.tf", "", "b {\n", "", "}\n", ""},
		{"a.tf", "a = ", "!", "true", "", ""}, {"a.tf", "a = (", "x ? 1 :\n", "2", "", ")"}, {"a.tf", "a = x", "[*]", "", "", ""},
		{"a.tf", "a = ", `"${`, "1", `}"`, ""}, {"a.tf", `a = "`, "%{if x}", "", "%{endif}", `"`},
		{"a.tf.json", "", `{"a":`, "1", "}", ""},
	} {
		for depth, refused := range map[int]bool{MaxNesting / 4: false, MaxNesting + 1: true} {
			_, err := Parse(c.name, []byte(c.before+strings.Repeat(c.open, depth)+c.middle+strings.Repeat(c.close, depth)+c.after))
			if refused != (err != nil && strings.Contains(err.Error(), "levels deep")) {
				t.Errorf("%q %d times: %v", c.open, depth, err)
			}
		}
	}
	wide := "a = [" + strings.Repeat("-1, ", 2*MaxNesting) + "]\nb = \"" + strings.Repeat("%{if x}-%{endif}", 2*MaxNesting) + "\"\n"
	if _, err := Parse("a.tf", []byte(wide)); err != nil {
		t.Error(err)
	}
}
