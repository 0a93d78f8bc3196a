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
          files: ["**/internal/plan/*.go", "**/internal/value/*.go", "**/internal/iam/*.go", "!$test"]
          allow: [$gostd, steady.local/steady/internal/value]
          deny:
            - { pkg: net, desc: "pure packages do no I/O" }
            - { pkg: os, desc: "pure packages do no I/O" }
        tables:
          list-mode: strict
          files: ["**/internal/catalog/*.go", "**/internal/document/*.go", "!$test"]
          allow: [$gostd, steady.local/steady/internal/value, steady.local/steady/internal/plan, steady.local/steady/internal/document, steady.local/steady/internal/iam]
        client:
          files: ["**/internal/gcp/*.go", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/plan, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/catalog, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/resource, desc: "the client knows documents, not rows" }
        lifecycle:
          files: ["**/internal/resource/*.go", "!$test"]
          deny:
            - { pkg: github.com/hashicorp, desc: "the life cycle knows no engine" }
            - { pkg: github.com/pulumi, desc: "the life cycle knows no engine" }
        adapters:
          files: ["**/internal/terraform/*.go", "**/internal/pulumi/*.go", "**/internal/overlay/*.go", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/gcp, desc: "adapters go through package resource" }
        terraform:
          files: ["**/internal/terraform/*.go", "**/cmd/terraform-provider-steady/*.go"]
          deny:
            - { pkg: github.com/pulumi, desc: "the Terraform provider links none of Pulumi" }
        leaves:
          files: ["**/internal/tfmodule/*.go", "**/internal/cliconfig/*.go", "**/internal/child/*.go", "!$test"]
          deny:
            - { pkg: steady.local/steady, desc: "these serve every command, and know none" }
        emulator:
          files: ["**/emulator/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal, desc: "a mistake that both share would hide in both" }
formatters:
  enable: [gofmt]
