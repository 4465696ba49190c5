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
    runs-on: ubuntu-24.04
    timeout-minutes: 5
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
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    # PyTensor's code runs here, so this token can only read.
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: 3
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: |
            3.11
            3.12
      # Not the environments: they take minutes to build, and would fill the repository's 10 GB.
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        id: cache
        with:
          path: |
            ~/.cache/pytensor-bench/extensions
            ~/.cache/pytensor-bench/jitted
            ~/.cache/pytensor-bench/objects
            ~/.cache/pytensor-bench/pairs
            ~/.cache/pytensor-bench/signatures
          key: watch-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: watch-${{ matrix.shard }}-
      - name: Fetch the stored results
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          scripts/bench pull "$RESULTS"
      - name: Measure
        # Below the job's, which would also cancel the steps that save the results.
        timeout-minutes: 165
        env:
          TIP: ${{ needs.tip.outputs.commit }}
        run: scripts/bench watch "$TIP" --repo "$PYTENSOR" --affected --shard "$SHARD/$SHARDS" --budget 2h
      - name: Show the logs
        if: ${{ failure() }}
        run: scripts/show-logs
      # The download would make no folder for an artifact that arrives alone.
      - name: Put the results in a folder of this shard's
        if: ${{ !cancelled() }}
        run: |
          mkdir shards
          mv results "shards/$SHARD"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          retention-days: 7
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: logs-${{ matrix.shard }}
          path: ~/.cache/pytensor-bench/logs
          if-no-files-found: ignore
          retention-days: 7
      - name: Shrink the cache
        id: shrink
        if: ${{ !cancelled() }}
        run: scripts/bench cache --shrink
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: ${{ !cancelled() && steps.shrink.outcome == 'success' }}
        with:
          path: |
            ~/.cache/pytensor-bench/extensions
            ~/.cache/pytensor-bench/jitted
            ~/.cache/pytensor-bench/objects
            ~/.cache/pytensor-bench/pairs
            ~/.cache/pytensor-bench/signatures
          key: ${{ steps.cache.outputs.cache-primary-key }}

  report:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # The results branch.
      issues: write # The alerts.
    env:
      GH_TOKEN: ${{ github.token }}
    outputs:
      site: ${{ steps.site.outcome == 'success' && format('site-{0}', github.run_attempt) || '' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      # The merge names what is missing or damaged, and takes the rest.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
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
      - name: Show the logs
        if: ${{ failure() }}
        run: scripts/show-logs
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ failure() }}
        with:
          name: logs-report
          path: ~/.cache/pytensor-bench/logs
          if-no-files-found: ignore
          retention-days: 7
      - id: site
        if: ${{ !cancelled() && hashFiles('html/commits/overview.html') != '' }}
        uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          # A run keeps the artifacts of its earlier attempts, and two of one name can't be deployed.
          name: site-${{ github.run_attempt }}
          path: html
          retention-days: 7

  deploy:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.site != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write # The site.
      id-token: write # Pages checks where a deployment comes from.
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
        with:
          artifact_name: ${{ needs.report.outputs.site }}
