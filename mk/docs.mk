.PHONY: docs

# Writes the reference pages from the catalog's rows and examples/reference.
docs:
	go run ./tools/refdocs
