name: watch

on:
  schedule:
    # Not on the hour, when scheduled runs are most often delayed.
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: watch

env:
  PYTENSOR: https://github.com/pymc-devs/pytensor
  RESULTS: ${{ github.server_url }}/${{ github.repository }}
  PYTENSOR_BENCH_MACHINE: github

jobs:
  tip:
    runs-on: ubuntu-latest
    outputs:
      commit: ${{ steps.tip.outputs.commit }}
    steps:
      - name: Give every shard the same commit
        id: tip
        run: |
          line=$(git ls-remote --exit-code "$PYTENSOR" refs/heads/main)
          echo "commit=${line%%[[:space:]]*}" >> "$GITHUB_OUTPUT"

  measure:
    needs: tip
    runs-on: ubuntu-latest
    timeout-minutes: 180
    # PyTensor's code runs here, so this token can only read.
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6
        with:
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
            ~/.cache/pytensor-bench/mirrors
            ~/.cache/pytensor-bench/searches
          key: watch-${{ hashFiles('envs/**') }}-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: watch-${{ hashFiles('envs/**') }}-${{ matrix.shard }}-
      - name: Fetch the stored results
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          scripts/bench pull "$RESULTS"
      - name: Measure
        env:
          TIP: ${{ needs.tip.outputs.commit }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: scripts/bench watch "$TIP" --repo "$PYTENSOR" --affected --shard "$SHARD" --budget 2h
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: results
          retention-days: 7

  report:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # The results branch.
      issues: write # The alerts.
    env:
      GH_TOKEN: ${{ github.token }}
    outputs:
      has-site: ${{ steps.site.outcome == 'success' }}
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5
        with:
          pattern: shard-*
          path: shards
      - name: Fetch the stored results
        id: pull
        run: |
          gh auth setup-git
          scripts/bench pull "$RESULTS"
      # It fails on a new alert or a missing shard. The steps after it run all the same.
      - name: Merge, alert and publish
        run: scripts/bench merge shards/* --repo "$PYTENSOR" --markdown "$GITHUB_STEP_SUMMARY"
      - name: Store the results, and update the issues
        if: ${{ !cancelled() && steps.pull.outcome == 'success' }}
        run: |
          scripts/bench push "$RESULTS"
          scripts/bench issues "$GITHUB_REPOSITORY"
      - id: site
        if: ${{ !cancelled() && hashFiles('html/commits/overview.html') != '' }}
        uses: actions/upload-pages-artifact@7b1f4a764d45c48632c6b24a0339c27f5614fb0b # v4
        with:
          path: html

  deploy:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.has-site == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write # The site.
      id-token: write # Pages checks where a deployment comes from.
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@d6db90164ac5ed86f2b6aed7e0febac5b3c0c03e # v4
