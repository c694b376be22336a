name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - run: mvn --batch-mode --no-transfer-progress -Pdist,release,spark -DskipTests package
      - run: pipx run build python && pipx run twine check --strict python/dist/*
      - run: .github/collect-release "${GITHUB_REF_NAME#v}" target/release
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md target/release/*
        env:
          GH_TOKEN: ${{ github.token }}
