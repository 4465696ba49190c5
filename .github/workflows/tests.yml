name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      all:
        description: Whether the slow tests run too
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}-${{ inputs.all }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        image: [ubuntu-24.04, ubuntu-24.04-arm, macos-26]
    runs-on: ${{ matrix.image }}
    timeout-minutes: ${{ inputs.all && 180 || 30 }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          # One for each era in envs/.
          python-version: |
            3.11
            3.12
      # For actionlint and act.
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - if: ${{ runner.os == 'Linux' }}
        run: sudo apt-get update && sudo apt-get install --yes valgrind
      # Not the installs, which are quickly made from these, nor torch, which only slow tests need.
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        id: cache
        with:
          path: |
            ~/.cache/pytensor-bench/stacks
            ~/.cache/pytensor-bench/packages
            ~/.cache/pytensor-bench/archives
            ~/.cache/pytensor-bench/extensions
            ~/.cache/pytensor-bench/objects
          key: tests-${{ matrix.image }}-${{ hashFiles('envs/**', 'pytensor_bench/environments/*.py') }}
          restore-keys: tests-${{ matrix.image }}-
      - if: ${{ !inputs.all }}
        run: .ci/run
      - if: ${{ inputs.all }}
        run: scripts/test --all
      # A pull request can read the default branch's cache, and no other pull request's.
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: ${{ github.event_name == 'push' && steps.cache.outputs.cache-matched-key != steps.cache.outputs.cache-primary-key }}
        with:
          path: |
            ~/.cache/pytensor-bench/stacks
            ~/.cache/pytensor-bench/packages
            ~/.cache/pytensor-bench/archives
            ~/.cache/pytensor-bench/extensions
            ~/.cache/pytensor-bench/objects
          key: ${{ steps.cache.outputs.cache-primary-key }}
