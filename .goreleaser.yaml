# `.ci/package` builds and tries all of this. README.md says what the packages hold. To make a release:
#
#   go test ./cmd/kseg -update    records new promises, and refreshes the generated parts of the docs.
#                                 Only for a new major version, add -breaking, which drops broken promises.
#   .ci/fuzz 300 && .ci/run full
#   goreleaser release --skip=publish --clean    on a commit with a tag such as v1.0.0
version: 2
project_name: kseg

before:
  hooks:
    # Man pages and completions come from the command tree. Their generator is a test, which keeps it out of the binary.
    - go test ./cmd/kseg -count=1 -run ^TestManPagesAndCompletions$ -share ../../.cache/share

builds:
  - main: ./cmd/kseg
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*
      - {src: .cache/share/man/*, dst: man, strip_parent: true}
      - {src: .cache/share/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    maintainer: The kseg authors
    license: Apache-2.0
    section: admin
    description: |-
      Read Apache Kafka log directories offline
      kseg says what fills a broker's disk, which segments the broker would
      delete, why the others stay, and what is safe to do.
    contents:
      - {src: .cache/share/man/*.1.gz, dst: /usr/share/man/man1/}
      - {src: .cache/share/completions/kseg.bash, dst: /usr/share/bash-completion/completions/kseg}
      - {src: .cache/share/completions/kseg.fish, dst: /usr/share/fish/vendor_completions.d/kseg.fish}
      - {src: .cache/share/completions/kseg.zsh, dst: /usr/share/zsh/vendor-completions/_kseg, packager: deb}
      - {src: .cache/share/completions/kseg.zsh, dst: /usr/share/zsh/site-functions/_kseg, packager: rpm}
      # Not under /usr/share/doc, which minimal systems leave out.
      - {src: docs/alerts.yml, dst: /usr/share/kseg/alerts.yml}
      - {src: docs/kseg.cron, dst: /usr/share/kseg/kseg.cron}
      - {src: docs/*-job.yaml, dst: /usr/share/kseg/}
      - {src: LICENSE, dst: /usr/share/doc/kseg/copyright, packager: deb}
      - {src: LICENSE, dst: /usr/share/licenses/kseg/LICENSE, packager: rpm, type: license}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

changelog:
  disable: true
