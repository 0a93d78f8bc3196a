.PHONY: test-live bench-emulator

# The emulator's conformance tests, against Google. It creates and deletes resources in STEADY_LIVE_PROJECT.
test-live:
	@test -n "$$STEADY_LIVE_PROJECT" || { echo "Refusing to run: set STEADY_LIVE_PROJECT to a project in which resources may be created and deleted." >&2; exit 1; }
	go test ./emulator/internal/conformance -count=1 -timeout 0 -v -run 'TestFacts|TestProbes' -live

bench-emulator:
	go test ./emulator -run '^$$' -bench .
