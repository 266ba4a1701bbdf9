name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24] # the oldest that the command line supports, and the Action's
    # Debian, for its Chromium package.
    container: node:${{ matrix.node }}-bookworm
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Let git read a checkout that belongs to the runner's user
        run: git config --system --add safe.directory '*'
      - run: .ci/run
