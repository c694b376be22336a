# Runs hurray4j's conformance suite in your project. Copy this to .github/workflows/conformance.yml,
# and set the three variables. The bundle has its own Java runtime.
name: Hurray conformance

on: [push, pull_request]

permissions:
  contents: read

env:
  HURRAY4J_REPOSITORY: OWNER/hurray4j
  HURRAY4J_TAG: v0.1.0
  TESTEE: python3 tools/testee.py

jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Build your testee here.
      - name: Download the runner
        run: |
          mkdir "$RUNNER_TEMP/hurray4j"
          gh release download "$HURRAY4J_TAG" --repo "$HURRAY4J_REPOSITORY" \
            --pattern 'hurray4j-*-linux-x86_64.tar.gz' --output - |
            tar -xzf - -C "$RUNNER_TEMP/hurray4j" --strip-components 1
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
      # Make known-failures.txt once with --write-known-failures, and commit it.
      - name: Run the suite
        run: |
          "$RUNNER_TEMP/hurray4j/bin/hurray4j" conformance --no-rulings --must-reject-only \
            --known-failures known-failures.txt --junit conformance.xml -- sh -c "exec $TESTEE"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: conformance
          path: conformance.xml
