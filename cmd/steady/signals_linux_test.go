package main

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
)

// TestMain catches the signals that the tests were started to ignore, as under nohup or in a script's background job.
// A child inherits an ignored signal but not a caught one, and some tests send these to steady.
func TestMain(m *testing.M) {
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	os.Exit(m.Run())
}
