// Package endtoend holds the tests that run the built provider under a real engine.
package endtoend
