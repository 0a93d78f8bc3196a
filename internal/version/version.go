// Package version holds the release that the programs were built as.
package version

// Number is set by the release build.
var Number = "0.1.0"
