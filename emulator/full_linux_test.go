package emulator_test

import (
	"strings"
	"syscall"
	"testing"

	"steady.local/steady/emulator"
)

// withFileLimit runs a function while no file of this process can grow past a size, as on a full disk.
func withFileLimit(t *testing.T, size uint64, run func()) {
	var before syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before) != nil || syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: before.Max}) != nil {
		t.Fatal("cannot limit the size of files")
	}
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before) //nolint:errcheck // it was the limit a moment ago
	run()
}

func TestAFullDiskLosesNothingAndIsReported(t *testing.T) {
	options := emulator.Options{DataDir: t.TempDir()}
	withFileLimit(t, 5000, func() {
		if _, err := emulator.New(options); err == nil {
			t.Error("the first start succeeded")
		}
	})
	c := open(t, options)
	c.makeBucket("").OK()
	withFileLimit(t, 1<<20, func() {
		c.Call("POST", "https://storage.googleapis.com/upload/storage/v1/b/data/o?name=big", strings.Repeat("x", 2<<20)).Refused(400, "cloud.db")
	})
	c.Call("GET", data+"/o/big", nil).Refused(400, "has stopped")
	if c.cloud.Close() == nil {
		t.Error("Close reported no failure")
	}
	open(t, options).Get(data + "/o").Expect(`items = null`)
}
