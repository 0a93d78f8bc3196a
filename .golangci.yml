version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    gocognit:
      min-complexity: 30
    # Imports point one way: adapters, the life cycle, then the pure packages and the client.
    depguard:
      rules:
        planner:
          list-mode: strict
          files: ["**/internal/core/plan/*.go", "**/internal/core/value/*.go", "**/internal/core/iam/*.go", "!$test"]
          allow: [$gostd, steady.local/steady/internal/core/value]
          deny:
            - { pkg: net, desc: "pure packages do no I/O" }
            - { pkg: os, desc: "pure packages do no I/O" }
        tables:
          list-mode: strict
          files: ["**/internal/provider/catalog/*.go", "**/internal/core/apimap/*.go", "!$test"]
          allow: [$gostd, steady.local/steady/internal/core/value, steady.local/steady/internal/core/plan, steady.local/steady/internal/core/apimap, steady.local/steady/internal/core/iam]
        client:
          files: ["**/internal/provider/gcp/*.go", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/core/plan, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/provider/catalog, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/provider/lifecycle, desc: "the client knows documents, not rows" }
        lifecycle:
          files: ["**/internal/provider/lifecycle/*.go", "!$test"]
          deny:
            - { pkg: github.com/hashicorp, desc: "the life cycle knows no engine" }
            - { pkg: github.com/pulumi, desc: "the life cycle knows no engine" }
        adapters:
          files: ["**/internal/adapter/terraform/*.go", "**/internal/adapter/pulumi/*.go", "**/internal/overlay/*.go", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/provider/gcp, desc: "adapters go through package resource" }
        terraform:
          files: ["**/internal/adapter/terraform/*.go", "**/cmd/terraform-provider-steady/*.go"]
          deny:
            - { pkg: github.com/pulumi, desc: "the Terraform provider links none of Pulumi" }
        leaves:
          files: ["**/internal/engine/tfmodule/*.go", "**/internal/engine/cliconfig/*.go", "**/internal/engine/child/*.go", "!$test"]
          deny:
            - { pkg: steady.local/steady, desc: "these serve every command, and know none" }
        emulator:
          files: ["**/emulator/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal, desc: "a mistake that both share would hide in both" }
formatters:
  enable: [gofmt]
