schemaVersion: buildr.project-verification/v1
mode: authoritative
capabilities:
  - id: suite
    title: The test suite, with real git, Redis, toolchains and sandboxes
    command: {argv: [script/test, -n, auto, -q], cwd: .}
    maturity: stable
    stages: [affected, candidate]
    enforcement: {affected: required, candidate: required}
    applicability: {paths: ["**"]}
    coverage: {kind: integration, owns: [The CLI, The App against a fake GitHub, The examples in the docs]}
    environment: {requires: [git, bash], services: []}
    effects: {level: local-temporary, writes: [.venv, tests/npm], externalSystems: false}
    authorization: implicit
  - id: demo
    title: The demo that the README starts with
    command: {argv: [script/demo], cwd: .}
    maturity: stable
    stages: [candidate]
    enforcement: {candidate: required}
    applicability: {paths: ["**"]}
    coverage: {kind: system, owns: [A pull request is blocked and then passes]}
    environment: {requires: [git, bash], services: []}
    effects: {level: local-temporary, writes: [.venv], externalSystems: false}
    authorization: implicit
    dependsOn: [suite]
