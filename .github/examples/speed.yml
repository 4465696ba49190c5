name: speed
on:
  pull_request:
  # This fills the caches that pull requests start from.
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: speed-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
jobs:
  speed:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: OWNER/pytensor-bench/.github/actions/gate@0000000000000000000000000000000000000000
        # Below the job's, so that it ends as a failure and the comment says so.
        timeout-minutes: 55
