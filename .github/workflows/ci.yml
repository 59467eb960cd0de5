# Runs .ci/run: the tests in each mode and under sanitizers, and the linters. It needs no GPU.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - name: Install Valgrind, without which its test is skipped
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends valgrind

      - name: Build, test and lint
        run: .ci/run
