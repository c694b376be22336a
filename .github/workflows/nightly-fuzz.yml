name: Nightly fuzzing

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-fuzz

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq python3-numpy
      # A cache cannot be overwritten, so each run saves a new one and starts from the latest.
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - run: fuzz/run --seconds 1800 --jobs 2
      - run: fuzz/run --coverage
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: fuzz/corpus
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: findings-logs-and-coverage
          path: |
            fuzz/findings
            fuzz/target/campaigns
