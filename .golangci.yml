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
        path: (_test\.go|^internal/(repair|outfile|testutil)/|^fixtures/|^benchmarks/)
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
