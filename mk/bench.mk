.PHONY: bench
SERVICES ?= 1,100

bench: build
	go test -run '^$$' -bench PlanGrowth ./internal/adapter/terraform
	go run ./tools/bench -services $(SERVICES) -engine "$$(scripts/tool engine)" -google "$$(scripts/tool google 7.33.0)"
