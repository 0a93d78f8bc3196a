package proxy

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"steady.local/steady/internal/overlay"
)

// cache is the folder, in the user's cache, that keeps one incumbent's replies about its schema. It is
// empty where the user has no cache. Whatever goes wrong with it is only a miss.
type cache string

func cacheOf(release overlay.Incumbent) cache {
	root, err := os.UserCacheDir()
	if err != nil || release.Checksum == "" {
		return ""
	}
	return cache(filepath.Join(root, "steady", "schemas-1", fmt.Sprintf("%x", sha256.Sum256([]byte(release.Checksum)))))
}

// digest goes in front of an entry. It covers the entry's place too, so that one which was moved is a miss.
func (c cache) digest(name string, content []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(string(c)) + name))
	hash.Write(content)
	return hash.Sum(nil)
}

func (c cache) get(name string) (content []byte, found bool) {
	if c == "" {
		return nil, false
	}
	stored, _ := os.ReadFile(filepath.Join(string(c), name))
	content = stored[min(sha256.Size, len(stored)):]
	return content, bytes.HasPrefix(stored, c.digest(name, content))
}

func (c cache) put(name string, content []byte) {
	if c != "" && os.MkdirAll(string(c), 0o700) == nil {
		_ = maybe.WriteFile(filepath.Join(string(c), name), slices.Concat(c.digest(name, content), content), 0o600)
	}
}
