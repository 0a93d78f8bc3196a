version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{ allowed-packages: [steady.local/steady/internal/provider/catalog/row] }]
    staticcheck:
      dot-import-whitelist: [steady.local/steady/internal/provider/catalog/row]
    gocognit:
      min-complexity: 30
    # Imports point down the layers: command, overlay, engine, adapter, provider, core.
    depguard:
      rules:
        core:
          list-mode: strict
          files: ["**/internal/core/**", "!$test"]
          allow: [$gostd, steady.local/steady/internal/core]
          deny:
            - { pkg: net, desc: "pure packages do no I/O" }
            - { pkg: os, desc: "pure packages do no I/O" }
        catalog:
          list-mode: strict
          files: ["**/internal/provider/catalog/**", "!$test"]
          allow: [$gostd, steady.local/steady/internal/core, steady.local/steady/internal/provider/catalog]
        gcp:
          files: ["**/internal/provider/gcp/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/core/schema, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/core/plan, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/provider/catalog, desc: "the client knows documents, not rows" }
            - { pkg: steady.local/steady/internal/provider/lifecycle, desc: "the client knows documents, not rows" }
        provider:
          files: ["**/internal/provider/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/adapter, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/engine, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/overlay, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/command, desc: "imports point down the layers" }
            - { pkg: github.com/hashicorp/terraform-plugin-go, desc: "the provider layer knows no engine" }
            - { pkg: github.com/pulumi, desc: "the provider layer knows no engine" }
        adapter:
          files: ["**/internal/adapter/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/engine, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/overlay, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/command, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/provider/gcp, desc: "adapters go through package lifecycle" }
        terraform:
          files: ["**/internal/adapter/terraform/**", "**/cmd/terraform-provider-steady/**"]
          deny:
            - { pkg: github.com/pulumi, desc: "the Terraform provider links none of Pulumi" }
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/overlay, desc: "imports point down the layers" }
            - { pkg: steady.local/steady/internal/command, desc: "imports point down the layers" }
        overlay:
          files: ["**/internal/overlay/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal/command, desc: "imports point down the layers" }
        emulator:
          files: ["${config-path}/emulator/**", "!$test"]
          deny:
            - { pkg: steady.local/steady/internal, desc: "a mistake that both share would hide in both" }
formatters:
  enable: [gofmt]
