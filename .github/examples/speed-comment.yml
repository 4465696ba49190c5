name: speed comment
on: # zizmor: ignore[dangerous-triggers] It runs none of the pull request's code.
  workflow_run: {workflows: [speed], types: [completed]}
permissions: {}
concurrency:
  group: speed-comment-${{ github.event.workflow_run.head_sha }}
jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions: {actions: read, pull-requests: write}
    steps:
      - uses: OWNER/pytensor-bench/.github/actions/comment@0000000000000000000000000000000000000000
