// Package endtoend tests the Pulumi provider under the real CLI and the generated SDKs, on a file
// backend and the emulator. `make test-pulumi` builds those and runs it.
package endtoend
