package overlay

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestADamagedCacheIsOnlyAMiss(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c, other := CacheOf("schemas-1", "h1:a"), CacheOf("schemas-1", "h1:b")
	other.Put("GetSchema", []byte("theirs"))
	theirs, _ := os.ReadFile(filepath.Join(string(other), "GetSchema"))
	for name, damage := range map[string]func(stored []byte) []byte{
		"emptied": func([]byte) []byte { return nil },
		"cut":     func(stored []byte) []byte { return stored[:len(stored)-1] },
		"changed": func(stored []byte) []byte { return bytes.Replace(stored, []byte("schema"), []byte("scheme"), 1) },
		"swapped": func([]byte) []byte { return theirs },
	} {
		c.Put("GetSchema", []byte("schema"))
		if content, found := c.Get("GetSchema"); !found || string(content) != "schema" {
			t.Fatalf("it holds %q", content)
		}
		file := filepath.Join(string(c), "GetSchema")
		stored, _ := os.ReadFile(file)
		if err := os.WriteFile(file, damage(stored), 0o600); err != nil {
			t.Fatal(err)
		}
		if content, found := c.Get("GetSchema"); found {
			t.Errorf("%s, it still gives %q", name, content)
		}
	}
}
