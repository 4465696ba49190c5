name: nightly

on:
  schedule:
    # Not on the hour, when scheduled runs are most often delayed.
    - cron: "41 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  all-tests:
    uses: ./.github/workflows/tests.yml # zizmor: ignore[self-repository]
    with:
      all: true
