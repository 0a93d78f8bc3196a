.PHONY: dist

# `make dist VERSION=1.2.3` builds another version than the source names.
VERSION = $(shell sed -n 's/^var Number = "\(.*\)"$$/\1/p' internal/version/version.go)
GORELEASER = $(or $(shell command -v goreleaser),bin/tools/goreleaser/bin/goreleaser)

dist: $(GORELEASER)
	STEADY_VERSION=$(VERSION) $(GORELEASER) release --snapshot --clean --timeout 2h
	cp terraform-registry-manifest.json dist/terraform-provider-steady_$(VERSION)_manifest.json
	cd dist && shasum -a 256 steady_$(VERSION)_* pulumi-resource-steady-v$(VERSION)-* > checksums.tmp
	mv dist/checksums.tmp dist/steady_$(VERSION)_checksums.txt

bin/tools/goreleaser/bin/goreleaser:
	@command -v micromamba >/dev/null || { echo "Install GoReleaser 2, or micromamba so that this can fetch it." >&2; exit 1; }
	micromamba create -qy --no-deps -c conda-forge -p $(CURDIR)/bin/tools/goreleaser goreleaser
