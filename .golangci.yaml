version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # Imports point one way: cmd → gateway → channels, harness, workspace.
        channels:
          files: ["**/channels/**"]
          deny:
            - { pkg: github.com/ohmo-dev/ohmo/harness, desc: channels do not know the harness }
            - { pkg: github.com/ohmo-dev/ohmo/internal/harness, desc: channels do not know the harness }
            - { pkg: github.com/ohmo-dev/ohmo/workspace, desc: channels do not know the workspace }
            - { pkg: github.com/ohmo-dev/ohmo/internal/config, desc: channels do not know the workspace }
        harness:
          files: ["**/harness/**"]
          deny:
            - { pkg: github.com/ohmo-dev/ohmo/channels, desc: the harness does not know channels }
            - { pkg: github.com/ohmo-dev/ohmo/workspace, desc: the harness does not know the workspace }
            - { pkg: github.com/ohmo-dev/ohmo/internal/config, desc: the harness does not know the workspace }
        workspace:
          files: ["**/workspace/*.go", "**/internal/config/*.go"]
          deny:
            - { pkg: github.com/ohmo-dev/ohmo/harness, desc: the workspace does not know the harness }
            - { pkg: github.com/ohmo-dev/ohmo/internal/harness, desc: the workspace does not know the harness }
        message-path:
          files: ["**/gateway/internal/{agents,approval,commands,intake,jobs,outbox,people,router,store,turn}/*.go"]
          deny:
            - { pkg: github.com/ohmo-dev/ohmo/gateway/internal/features, desc: features register themselves }
        queue:
          files: ["**/gateway/**", "!**/gateway/internal/jobs/*.go", "!$test"]
          deny:
            - { pkg: github.com/riverqueue, desc: only the jobs package knows River }
        below-the-gateway:
          files: ["**/channels/**", "**/harness/**", "**/workspace/*.go", "**/internal/config/*.go"]
          deny:
            - { pkg: github.com/ohmo-dev/ohmo/gateway, desc: imports point down from the gateway }
            - { pkg: github.com/ohmo-dev/ohmo/migrations, desc: only the gateway knows the database }
            - { pkg: database/sql, desc: only the gateway knows the database }
            - { pkg: github.com/jackc/pgx, desc: only the gateway knows the database }
            - { pkg: github.com/riverqueue, desc: only the gateway knows the database }
            - { pkg: modernc.org/sqlite, desc: only the gateway knows the database }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ohmo-dev/ohmo]
