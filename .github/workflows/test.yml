# NOT RUN: this workflow has never run, and the tests have been run on Linux only.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: '3.12'
      - run: rustup update stable --no-self-update && rustup default stable
      # Ubuntu's own package of Chromium is a snap, so the runner's Chrome is used.
      - if: runner.os == 'Linux'
        run: echo "CHROMIUM=$(command -v google-chrome)" >>"$GITHUB_ENV"
      - run: scripts/test
