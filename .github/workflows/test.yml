name: Test

on:
  push:
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # .ci/run installs Debian 12's packages, and some tests need root to act as other users.
    # They need no more than Docker's default capabilities, as .ci/as-in-docker shows.
    container:
      image: debian:12
      options: --init
    steps:
      - name: Install what the next steps need
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: /root/.m2/repository
          key: maven-${{ hashFiles('**/pom.xml') }}
          restore-keys: maven-
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: ${{ failure() }}
        with:
          name: test-reports
          path: |
            **/target/surefire-reports
            **/target/failsafe-reports
            fuzz/findings
            fuzz/target/campaigns
