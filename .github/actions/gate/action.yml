name: Compare a pull request's speed
description: >-
  Fails if a pull request to PyTensor is slower than its merge base, or breaks a benchmark. On a push
  to the default branch, it fills the caches that pull requests start from.

inputs:
  suite:
    description: quick, core or full
    default: full
  affected:
    description: Whether only the series whose code differs are timed
    default: "true"
  bench:
    description: Only the benchmarks of the suite that this regular expression matches
    default: ""
  threshold:
    description: The smallest slowdown that fails, 3% by default. One that is given takes more pairs
    default: ""
  soft-limit:
    description: After which a series is paired only until its bound is 8%, unless it looks changed
    default: 3m
  tags-from:
    description: Where the release tags come from, which a fork may lack
    default: https://github.com/pymc-devs/pytensor

runs:
  using: composite
  steps:
    - name: Refuse events whose token can write for a stranger
      shell: bash
      run: |
        case $GITHUB_EVENT_NAME in pull_request | push | schedule | workflow_dispatch) exit ;; esac
        echo "::error::This action runs a pull request's code. Use it on pull_request and push alone."
        exit 2
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with:
        ref: ${{ github.event.pull_request.head.sha || github.sha }}
        path: pytensor-under-test
        fetch-depth: 0
        persist-credentials: false
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: |
          3.11
          3.12
    # Large, and saved only when it has changed.
    - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      id: environments
      with:
        path: |
          ~/.cache/pytensor-bench/stacks
          ~/.cache/pytensor-bench/layers
          ~/.cache/pytensor-bench/packages
          ~/.cache/pytensor-bench/locks
        key: pytensor-bench-environments-${{ runner.os }}-${{ runner.arch }}-
        restore-keys: pytensor-bench-environments-${{ runner.os }}-${{ runner.arch }}-
    # Saved on every push.
    - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      id: compiled
      with:
        path: |
          ~/.cache/pytensor-bench/extensions
          ~/.cache/pytensor-bench/jitted
          ~/.cache/pytensor-bench/objects
          ~/.cache/pytensor-bench/signatures
        key: pytensor-bench-compiled-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: pytensor-bench-compiled-${{ runner.os }}-${{ runner.arch }}-
    - name: Fetch the release tags
      shell: bash
      working-directory: pytensor-under-test
      env:
        TAGS_FROM: ${{ inputs.tags-from }}
      run: git fetch --quiet --force -- "$TAGS_FROM" 'refs/tags/rel-*:refs/tags/rel-*'

    - name: Compare
      if: ${{ github.event_name == 'pull_request' }}
      shell: bash
      # So that the commands in the report run in any clone.
      working-directory: pytensor-under-test
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        SUITE: ${{ inputs.suite }}
        AFFECTED: ${{ inputs.affected }}
        BENCH: ${{ inputs.bench }}
        THRESHOLD: ${{ inputs.threshold }}
        SOFT_LIMIT: ${{ inputs.soft-limit }}
      run: |
        options=(--merge-base --soft-limit "$SOFT_LIMIT")
        [ "$AFFECTED" = false ] || options+=(--affected)
        [ -z "$THRESHOLD" ] || options+=(--threshold "$THRESHOLD")
        "$GITHUB_ACTION_PATH/../../../scripts/bench" compare "$BASE" "$HEAD" "${options[@]}" \
          --suite "$SUITE" --bench="$BENCH" \
          --json "$RUNNER_TEMP/report.json" --markdown "$GITHUB_STEP_SUMMARY"
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      if: ${{ !cancelled() && github.event_name == 'pull_request' }}
      with:
        name: pytensor-bench-report
        path: ${{ runner.temp }}/report.json
        retention-days: 7

    # No other pull request could read what one has saved, so only the branch saves.
    - name: Warm the caches
      id: warm
      if: ${{ github.event_name != 'pull_request' }}
      shell: bash
      working-directory: pytensor-under-test
      env:
        SUITE: ${{ inputs.suite }}
        BENCH: ${{ inputs.bench }}
      run: |
        bench=$GITHUB_ACTION_PATH/../../../scripts/bench
        "$bench" warm "$GITHUB_SHA" --suite "$SUITE" --bench="$BENCH"
        "$bench" cache --shrink
        cd ~/.cache/pytensor-bench
        shopt -s nullglob
        digest=$({ echo {stacks,layers,packages}/*/; cat stacks/*/pyvenv.cfg; } | git hash-object --stdin)
        echo "key=pytensor-bench-environments-$RUNNER_OS-$RUNNER_ARCH-$digest" >> "$GITHUB_OUTPUT"
    - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      if: ${{ steps.warm.outputs.key && steps.warm.outputs.key != steps.environments.outputs.cache-matched-key }}
      with:
        path: |
          ~/.cache/pytensor-bench/stacks
          ~/.cache/pytensor-bench/layers
          ~/.cache/pytensor-bench/packages
          ~/.cache/pytensor-bench/locks
        key: ${{ steps.warm.outputs.key }}
    - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      if: ${{ steps.warm.outputs.key }}
      with:
        path: |
          ~/.cache/pytensor-bench/extensions
          ~/.cache/pytensor-bench/jitted
          ~/.cache/pytensor-bench/objects
          ~/.cache/pytensor-bench/signatures
        key: ${{ steps.compiled.outputs.cache-primary-key }}

    - name: Show the logs
      if: ${{ failure() }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../../../scripts/show-logs"'
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      if: ${{ !cancelled() }}
      with:
        name: pytensor-bench-logs
        path: ~/.cache/pytensor-bench/logs
        if-no-files-found: ignore
        retention-days: 7
