version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports go one way: cmd → server → pkgmgr → registry → schema.
    depguard:
      rules:
        schema:
          files: ["**/schema/**"]
          deny:
            - {pkg: github.com/promptspm/prompts/registry, desc: schema is the bottom layer}
            - {pkg: github.com/promptspm/prompts/pkgmgr, desc: schema is the bottom layer}
            - {pkg: github.com/promptspm/prompts/server, desc: schema is the bottom layer}
            - {pkg: github.com/go-git, desc: schema does not depend on git}
            - {pkg: net/http, desc: schema makes no request}
            - {pkg: os/exec, desc: schema runs nothing}
        registry:
          files: ["**/registry/**"]
          deny:
            - {pkg: github.com/promptspm/prompts/pkgmgr, desc: registry is below pkgmgr}
            - {pkg: github.com/promptspm/prompts/server, desc: registry is below server}
        pkgmgr:
          files: ["**/pkgmgr/**"]
          deny:
            - {pkg: github.com/promptspm/prompts/server, desc: pkgmgr is below server}
            - {pkg: github.com/mark3labs/mcp-go, desc: only server depends on MCP}
            - {pkg: github.com/urfave/cli, desc: only cmd parses flags}
        # Inside pkgmgr: each layer is denied to the layers below it.
        facade:
          files: ["**/pkgmgr/*/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr$, desc: the facade is the top layer}]
        catalog:
          files: ["**/pkgmgr/internal/{publish,check,install,export,source,trust,graph,workspace,exportstate,store,resolve}/**", "**/pkgmgr/host/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/catalog, desc: it is a higher layer}]
        publish:
          files: ["**/pkgmgr/internal/{check,install,export,source,trust,graph,workspace,exportstate,store,resolve}/**", "**/pkgmgr/host/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/publish, desc: it is a higher layer}]
        check:
          files: ["**/pkgmgr/internal/{install,export,source,trust,graph,workspace,exportstate,store,resolve}/**", "**/pkgmgr/host/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/check, desc: it is a higher layer}]
        install:
          files: ["**/pkgmgr/internal/{export,source,trust,graph,workspace,exportstate,store,resolve}/**", "**/pkgmgr/host/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/install, desc: it is a higher layer}]
        export:
          files: ["**/pkgmgr/internal/{source,trust,graph,workspace,exportstate,store,resolve}/**", "**/pkgmgr/host/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/export$, desc: it is a higher layer}]
        host:
          files: ["**/pkgmgr/internal/{source,trust,graph,workspace,exportstate,store,resolve}/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/host, desc: it is a higher layer}]
        source:
          files: ["**/pkgmgr/internal/{trust,graph,workspace,exportstate,store,resolve}/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/source, desc: it is a higher layer}]
        trust:
          files: ["**/pkgmgr/internal/{graph,workspace,exportstate,store,resolve}/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/trust, desc: it is a higher layer}]
        graph:
          files: ["**/pkgmgr/internal/{workspace,exportstate,store,resolve}/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/graph, desc: it is a higher layer}]
        workspace:
          files: ["**/pkgmgr/internal/{exportstate,store,resolve}/**"]
          deny: [{pkg: github.com/promptspm/prompts/pkgmgr/internal/workspace, desc: it is a higher layer}]
        resolver:
          files: ["**/pkgmgr/internal/resolve/**"]
          list-mode: strict
          allow: [$gostd, github.com/promptspm/prompts/schema]
        prompt:
          files: ["**/schema/prompt/**", "!$test"]
          deny: [{pkg: github.com/promptspm/prompts/schema/format, desc: importers depend on the native model}]
        shared:
          files: ["**/internal/{fsutil,parallel,shellquote}/**"]
          deny: [{pkg: github.com/promptspm/prompts, desc: every layer may import these}]
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - {pattern: '^(fmt\.Print.*|print|println)$', msg: only the command's terminal prints}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: example_test\.go|^bench/, linters: [forbidigo]}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/promptspm/prompts]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
