# Tests a CMake project's HIP code on Coxa's software GPU, and shows the checker's findings on pull requests.
#
# 1. Copy this file to .github/workflows/hip.yml in your repository.
# 2. Set two repository variables: COXA_URL, Coxa's git URL, and COXA_COMMIT, the full hash of the commit to use.
# 3. Change the "Build" step and the ctest commands to suit your project. Findings need debug information.
name: HIP tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read # for the upload, in a private repository
  contents: read
  security-events: write # for the upload

env:
  COXA_URL: ${{ vars.COXA_URL }}
  COXA_COMMIT: ${{ vars.COXA_COMMIT }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        gpu: [gfx942, gfx1100] # waves of 64 lanes, and of 32
    env:
      COXA_GPU: ${{ matrix.gpu }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Look for Coxa in the cache
        id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/coxa
          key: coxa-${{ env.COXA_COMMIT }}

      - if: steps.cache.outputs.cache-hit != 'true'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - name: Build Coxa
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          git clone --no-checkout "${COXA_URL:?set this repository variable}" "$RUNNER_TEMP/coxa"
          git -C "$RUNNER_TEMP/coxa" checkout --detach "${COXA_COMMIT:?set this repository variable}"
          "$RUNNER_TEMP/coxa/scripts/install" ~/coxa

      # Saved before the tests run, so that a failing test does not cost the next run a build.
      - name: Save Coxa in the cache
        if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/coxa
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Put Coxa on the path
        run: echo "$HOME/coxa/bin" >>"$GITHUB_PATH"

      - name: Build
        id: build
        run: |
          cmake -B build -DCMAKE_PREFIX_PATH="$HOME/coxa" -DCMAKE_HIP_ARCHITECTURES="$COXA_GPU" \
            -DCMAKE_BUILD_TYPE=RelWithDebInfo
          cmake --build build --parallel "$(nproc)"

      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error

      # This runs after a failed test too, since the findings may explain it. Add --error all to fail on warnings.
      - name: Test under the checker
        id: check
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: coxa check --sarif findings.sarif -- ctest --test-dir build --output-on-failure --no-tests=error

      # Remove this step if the repository does not have code scanning. The findings are in the log as well.
      - name: Upload the findings
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: findings.sarif
          category: coxa-${{ matrix.gpu }}
