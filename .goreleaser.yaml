# `make dist` runs this as a snapshot, which publishes nothing.
version: 2
project_name: steady

snapshot:
  version_template: "{{ .Env.STEADY_VERSION }}"

builds:
  - &program
    id: steady
    main: ./cmd/steady
    binary: steady
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X steady.local/steady/internal/version.Number={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: terraform
    main: ./cmd/terraform-provider-steady
    binary: "terraform-provider-steady_v{{ .Version }}"
  - <<: *program
    id: pulumi
    main: ./cmd/pulumi-resource-steady
    binary: pulumi-resource-steady

archives:
  # For people: all three programs side by side, as `steady install` wants them.
  - id: steady
    ids: [steady, terraform, pulumi]
    name_template: "steady_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
  - id: terraform
    ids: [terraform]
    name_template: "terraform-provider-steady_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
  - id: pulumi
    ids: [pulumi]
    name_template: "pulumi-resource-steady-v{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    formats: [tar.gz]

# The registry's list holds the provider's files only. `make dist` lists the others.
checksum:
  ids: [terraform]
  name_template: "terraform-provider-steady_{{ .Version }}_SHA256SUMS"
  extra_files:
    - glob: terraform-registry-manifest.json
      name_template: "terraform-provider-steady_{{ .Version }}_manifest.json"

changelog:
  disable: true

release:
  disable: true
