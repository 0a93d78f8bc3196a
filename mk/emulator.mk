.PHONY: test-live bench-emulator emulator-tables

# The emulator's tables of methods and messages, from Google's discovery documents, and the list of APIs in its manual.
emulator-tables:
	go run ./tools/apitables emulator/internal/discovery
	go test ./emulator -run TestTheManualListsTheServices -update

# The emulator's conformance tests, against Google. It creates and deletes resources in STEADY_LIVE_PROJECT.
test-live:
	@test -n "$$STEADY_LIVE_PROJECT" || { echo "Refusing to run: set STEADY_LIVE_PROJECT to a project in which resources may be created and deleted." >&2; exit 1; }
	go test ./emulator/internal/conformance -count=1 -timeout 0 -v -run 'TestFacts|TestProbes' -live

bench-emulator:
	go test ./emulator -run '^$$' -bench .
