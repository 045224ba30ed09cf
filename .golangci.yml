version: "2"
run:
  timeout: 10m
  relative-path-mode: cfg
  allow-parallel-runners: true
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kseg/kseg]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # The write rule: of the product, only these two packages change a file.
      - linters: [forbidigo]
        path: (_test\.go|^internal/(repair|outfile|logtest|fixture)/|^fixtures/|^benchmarks/|^internal/tools/)
      - linters: [gocognit]
        path: _test\.go
  settings:
    errcheck:
      exclude-functions: # closing what was only read, and printing to a stream whose flush is checked
        - (*os.File).Close
        - (*os.Root).Close
        - (*github.com/kseg/kseg/segment.File).Close
        - golang.org/x/sys/unix.Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(os|os\.Root|os\.File)\.(Create|CreateTemp|OpenFile|WriteFile|Remove|RemoveAll|Rename|Mkdir|MkdirAll|MkdirTemp|Truncate|Chmod|Chown|Lchown|Chtimes|Link|Symlink|CopyFS)$
          msg: only internal/repair and internal/outfile change a file
        - pattern: ^(unix|syscall)\.(O_WRONLY|O_RDWR|O_CREAT|O_TRUNC|PROT_WRITE|Unlink|Unlinkat|Rename|Renameat|Ftruncate)$
          msg: only internal/repair and internal/outfile change a file
        - pattern: ^(fmt\.Print(|f|ln)|print|println|log\.(Print|Fatal|Panic).*)$
          msg: the library never prints, and commands write to their streams
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import rows, which docs/architecture.md explains. Each row names its packages, and adds
    # them to what the next may import.
    depguard:
      rules:
        row-0:
          list-mode: lax
          files:
            - "${base-path}/internal/limits/**"
            - "${base-path}/internal/infile/**"
            - "${base-path}/internal/stamp/**"
            - "${base-path}/internal/text/**"
            - "${base-path}/segment/facts/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
        row-1:
          list-mode: lax
          files:
            - "${base-path}/internal/mmap/**"
            - "${base-path}/internal/codec/**"
            - "${base-path}/internal/statefile/**"
            - "${base-path}/internal/kafkacmd/**"
            - "${base-path}/internal/pasted/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
        row-2:
          list-mode: lax
          files:
            - "${base-path}/record/**"
            - "${base-path}/index/**"
            - "${base-path}/internal/wire/**"
            - "${base-path}/internal/outfile/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
        row-3:
          list-mode: lax
          files:
            - "${base-path}/segment/*.go"
            - "${base-path}/segment/retention/**"
            - "${base-path}/internal/kraft/**"
            - "${base-path}/internal/coordinator/**"
            - "${base-path}/internal/txn/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
        row-4:
          list-mode: lax
          files:
            - "${base-path}/segment/logdir/**"
            - "${base-path}/internal/config/**"
            - "${base-path}/internal/capacity/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
        row-5:
          list-mode: lax
          files:
            - "${base-path}/internal/judge/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/segment/logdir$
            - github.com/kseg/kseg/internal/config$
            - github.com/kseg/kseg/internal/capacity$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
        row-6:
          list-mode: lax
          files:
            - "${base-path}/segment/verify/**"
            - "${base-path}/internal/audit/**"
            - "${base-path}/internal/compaction/**"
            - "${base-path}/internal/groups/**"
            - "${base-path}/internal/replica/**"
            - "${base-path}/internal/scanfile/**"
            - "${base-path}/internal/dump/**"
            - "${base-path}/internal/dumplog/**"
            - "${base-path}/internal/whatif/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/segment/logdir$
            - github.com/kseg/kseg/internal/config$
            - github.com/kseg/kseg/internal/capacity$
            - github.com/kseg/kseg/internal/judge$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
        row-7:
          list-mode: lax
          files:
            - "${base-path}/segment/inspect/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/segment/logdir$
            - github.com/kseg/kseg/internal/config$
            - github.com/kseg/kseg/internal/capacity$
            - github.com/kseg/kseg/internal/judge$
            - github.com/kseg/kseg/segment/verify$
            - github.com/kseg/kseg/internal/audit$
            - github.com/kseg/kseg/internal/compaction$
            - github.com/kseg/kseg/internal/groups$
            - github.com/kseg/kseg/internal/replica$
            - github.com/kseg/kseg/internal/scanfile$
            - github.com/kseg/kseg/internal/dump$
            - github.com/kseg/kseg/internal/dumplog$
            - github.com/kseg/kseg/internal/whatif$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
        row-8:
          list-mode: lax
          files:
            - "${base-path}/internal/repair/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/segment/logdir$
            - github.com/kseg/kseg/internal/config$
            - github.com/kseg/kseg/internal/capacity$
            - github.com/kseg/kseg/internal/judge$
            - github.com/kseg/kseg/segment/verify$
            - github.com/kseg/kseg/internal/audit$
            - github.com/kseg/kseg/internal/compaction$
            - github.com/kseg/kseg/internal/groups$
            - github.com/kseg/kseg/internal/replica$
            - github.com/kseg/kseg/internal/scanfile$
            - github.com/kseg/kseg/internal/dump$
            - github.com/kseg/kseg/internal/dumplog$
            - github.com/kseg/kseg/internal/whatif$
            - github.com/kseg/kseg/segment/inspect$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
        row-9:
          list-mode: lax
          files:
            - "${base-path}/internal/doctor/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/segment/logdir$
            - github.com/kseg/kseg/internal/config$
            - github.com/kseg/kseg/internal/capacity$
            - github.com/kseg/kseg/internal/judge$
            - github.com/kseg/kseg/segment/verify$
            - github.com/kseg/kseg/internal/audit$
            - github.com/kseg/kseg/internal/compaction$
            - github.com/kseg/kseg/internal/groups$
            - github.com/kseg/kseg/internal/replica$
            - github.com/kseg/kseg/internal/scanfile$
            - github.com/kseg/kseg/internal/dump$
            - github.com/kseg/kseg/internal/dumplog$
            - github.com/kseg/kseg/internal/whatif$
            - github.com/kseg/kseg/segment/inspect$
            - github.com/kseg/kseg/internal/repair$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
        row-10:
          list-mode: lax
          files:
            - "${base-path}/internal/report/**"
            - "!$test"
          deny:
            - {pkg: "github.com/kseg/kseg/", desc: a package imports only from the rows above its own}
          allow:
            - github.com/kseg/kseg/internal/limits$
            - github.com/kseg/kseg/internal/infile$
            - github.com/kseg/kseg/internal/stamp$
            - github.com/kseg/kseg/internal/text$
            - github.com/kseg/kseg/segment/facts$
            - github.com/kseg/kseg/internal/mmap$
            - github.com/kseg/kseg/internal/codec$
            - github.com/kseg/kseg/internal/statefile$
            - github.com/kseg/kseg/internal/kafkacmd$
            - github.com/kseg/kseg/internal/pasted$
            - github.com/kseg/kseg/record$
            - github.com/kseg/kseg/index$
            - github.com/kseg/kseg/internal/wire$
            - github.com/kseg/kseg/internal/outfile$
            - github.com/kseg/kseg/segment$
            - github.com/kseg/kseg/segment/retention$
            - github.com/kseg/kseg/internal/kraft$
            - github.com/kseg/kseg/internal/coordinator$
            - github.com/kseg/kseg/internal/txn$
            - github.com/kseg/kseg/segment/logdir$
            - github.com/kseg/kseg/internal/config$
            - github.com/kseg/kseg/internal/capacity$
            - github.com/kseg/kseg/internal/judge$
            - github.com/kseg/kseg/segment/verify$
            - github.com/kseg/kseg/internal/audit$
            - github.com/kseg/kseg/internal/compaction$
            - github.com/kseg/kseg/internal/groups$
            - github.com/kseg/kseg/internal/replica$
            - github.com/kseg/kseg/internal/scanfile$
            - github.com/kseg/kseg/internal/dump$
            - github.com/kseg/kseg/internal/dumplog$
            - github.com/kseg/kseg/internal/whatif$
            - github.com/kseg/kseg/segment/inspect$
            - github.com/kseg/kseg/internal/repair$
            - github.com/kseg/kseg/internal/doctor$
            - github.com/kseg/kseg/internal/config/keys$
            - github.com/kseg/kseg/internal/config/forms$
