version: "2"
linters:
  enable: [bodyclose, containedctx, copyloopvar, errorlint, gocritic, gosec, misspell, nilerr, noctx, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprintf, fmt.Fprintln, fmt.Fprint]
    misspell:
      ignore-rules: [mosquitto]
    gosec:
      # Left out: integer conversions, which the formats rely on; unsafe, which is how values borrow;
      # and paths and modes, which internal/fileroot and internal/disk are in charge of.
      excludes: [G103, G115, G301, G304, G703]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec, usestdlibvars]
formatters:
  enable: [gofmt]
