# `goreleaser release` on a tag builds the archives. .ci/release tries this file.
version: 2
project_name: prompts

# There is a build for each architecture so that ONLY_GOARCH can leave one out.
builds:
  - &build
    id: amd64
    goarch: [amd64]
    skip: '{{ ne (envOrDefault "ONLY_GOARCH" "amd64") "amd64" }}'
    goos: [linux, darwin, windows]
    main: ./cmd/prompts
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ['-s -w -X "main.version=v{{ .Version }} ({{ .ShortCommit }})"']
    mod_timestamp: '{{ .CommitTimestamp }}'
  - <<: *build
    id: arm64
    goarch: [arm64]
    skip: '{{ ne (envOrDefault "ONLY_GOARCH" "arm64") "arm64" }}'

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [README.md, LICENSE]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: '{{ .Version }}-snapshot'
