package resource

import (
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// Day is for the limits that documents give in days.
const Day = 24 * time.Hour

// Duration returns the duration at a path, or zero.
func Duration(body doc.Object, path string) time.Duration {
	d, _ := time.ParseDuration(body.Text(path)) // The decoder has checked it.
	return d
}

// CheckDuration refuses a duration that is set and outside its limits.
func CheckDuration(body doc.Object, path string, least, most time.Duration) error {
	if d := Duration(body, path); body.Has(path) && (d < least || d > most) {
		return platform.Invalid.At(path, "must be between %v and %v.", least, most)
	}
	return nil
}

// CheckNumber refuses a number that is set and outside its limits.
func CheckNumber(body doc.Object, path string, least, most float64) error {
	n, fraction := body.Get(path).(float64)
	if !fraction {
		n = float64(body.Int(path))
	}
	if body.Has(path) && (n < least || n > most) {
		return platform.Invalid.At(path, "must be between %g and %g.", least, most)
	}
	return nil
}

// CheckFixed refuses an update that changes a value which is set at creation.
func CheckFixed(body, old doc.Object, paths ...string) error {
	for _, path := range paths {
		if old.Has(path) && !doc.Equal(body.Get(path), old.Get(path)) {
			return platform.Invalid.At(path, "cannot be changed.")
		}
	}
	return nil
}

// Always returns a hook that words an error the same for every name.
func Always(cause platform.Cause, message string) func(*Call, platform.Name) error {
	return func(*Call, platform.Name) error { return cause.Errorf("%s", message) }
}
