name: Compare a pull request's speed
description: Fails if a pull request to PyTensor is slower than its merge base, or breaks a benchmark.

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
    description: The smallest slowdown that fails
    default: 3%
  tags-from:
    description: Where the release tags come from, which a fork may lack
    default: https://github.com/pymc-devs/pytensor

runs:
  using: composite
  steps:
    - name: Refuse events whose token can write for a stranger
      shell: bash
      run: |
        if [ "$GITHUB_EVENT_NAME" != pull_request ]; then
          echo "::error::This action runs the pull request's code. Use it on pull_request alone."
          exit 2
        fi
    - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6
      with:
        ref: ${{ github.event.pull_request.head.sha }}
        path: pytensor-under-test
        fetch-depth: 0
        persist-credentials: false
    - uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5
      with:
        python-version: |
          3.11
          3.12
    - uses: actions/cache@caa296126883cff596d87d8935842f9db880ef25 # v5
      with:
        path: |
          ~/.cache/pytensor-bench/stacks
          ~/.cache/pytensor-bench/extensions
          ~/.cache/pytensor-bench/objects
          ~/.cache/pytensor-bench/signatures
        key: pytensor-bench-${{ github.run_id }}
        restore-keys: pytensor-bench-
    - name: Compare
      shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        SUITE: ${{ inputs.suite }}
        AFFECTED: ${{ inputs.affected }}
        BENCH: ${{ inputs.bench }}
        THRESHOLD: ${{ inputs.threshold }}
        TAGS_FROM: ${{ inputs.tags-from }}
      run: |
        git -C pytensor-under-test fetch --quiet --force -- "$TAGS_FROM" 'refs/tags/rel-*:refs/tags/rel-*'
        options=(--merge-base)
        [ "${AFFECTED:-}" = false ] || options+=(--affected)
        "$GITHUB_ACTION_PATH/../../../scripts/bench" compare "$BASE" "$HEAD" "${options[@]}" \
          --repo pytensor-under-test --suite "$SUITE" --bench="$BENCH" --threshold "$THRESHOLD" \
          --json "$RUNNER_TEMP/report.json" --markdown "$GITHUB_STEP_SUMMARY"
    - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
      if: ${{ !cancelled() }}
      with:
        name: pytensor-bench-report
        path: ${{ runner.temp }}/report.json
        retention-days: 7
