name: speed
on: pull_request
permissions:
  contents: read
jobs:
  speed:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/pytensor-bench/.github/actions/gate@0000000000000000000000000000000000000000
