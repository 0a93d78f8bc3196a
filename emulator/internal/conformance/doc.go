// Package conformance holds the tests that run on the emulator and, with -live, on Google. A fact is something that
// both must do. A probe asks an open question, and a live run prints where the answers differ.
//
// Whatever a live run makes has a random name of its own, and is deleted. Nothing here locks a retention policy,
// maps a domain, grants public access or comes near a quota.
package conformance
