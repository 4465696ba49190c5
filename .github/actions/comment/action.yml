name: Comment on a pull request's speed
description: >-
  For the workflow_run that follows the gate. It posts the gate's report as one comment, and runs
  nothing of the pull request's.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
    # Without a report, the comment says that nothing was measured.
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true
      with:
        name: pytensor-bench-report
        path: ${{ runner.temp }}/untrusted
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ github.token }}
    - name: Comment
      # A push only warms the caches.
      if: ${{ github.event.workflow_run.event == 'pull_request' }}
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        HEAD: ${{ github.event.workflow_run.head_sha }}
        TOOL: ${{ github.action_repository }}@${{ github.action_ref }}
      run: |
        "$GITHUB_ACTION_PATH/../../../scripts/bench" comment "$GITHUB_REPOSITORY" \
          "$RUNNER_TEMP/untrusted/report.json" --commit "$HEAD" --install "git+$GITHUB_SERVER_URL/$TOOL"
