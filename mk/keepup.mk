.PHONY: keep-up

# Compares the catalog with PROVIDER, a binary of hashicorp/google or google-beta. SAVE=1 writes its snapshot too.
keep-up:
	go run ./tools/keepup -engine "$$(scripts/tool terraform)" -provider "$(or $(PROVIDER),$$(scripts/tool google 7.33.0))" $(if $(SAVE),-save)
