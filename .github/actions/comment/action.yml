name: Comment on a pull request's speed
description: >-
  For the workflow_run that follows the gate. It posts the gate's report as one comment, and runs
  nothing of the pull request's.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5
      with:
        python-version: "3.12"
    # Without a report, the comment says that nothing was measured.
    - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5
      continue-on-error: true
      with:
        name: pytensor-bench-report
        path: ${{ runner.temp }}/untrusted
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ github.token }}
    - name: Comment
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        HEAD: ${{ github.event.workflow_run.head_sha }}
      run: |
        "$GITHUB_ACTION_PATH/../../../scripts/bench" comment "$GITHUB_REPOSITORY" \
          "$RUNNER_TEMP/untrusted/report.json" --commit "$HEAD"
