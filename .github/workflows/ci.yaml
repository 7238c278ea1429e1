# This workflow is linted with actionlint, but has never run on GitHub.
#
# Every push and pull request runs .ci/run. A tag v<version> then also builds the image and packages the chart.
# Both are kept as artifacts of the run. Nothing is published, so no job needs a secret or the right to write.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Lint and test, as root
        # sudo resets PATH and HOME, which lead to the tools installed above.
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run

  version:
    if: startsWith(github.ref, 'refs/tags/v')
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag, Cargo.toml and Chart.yaml agree
        run: scripts/check-version.sh "$GITHUB_REF_NAME"

  # The next two jobs are skipped whenever `version` is.
  image:
    needs: [test, version]
    strategy:
      matrix:
        include:
          - arch: amd64
            runner: ubuntu-24.04
          - arch: arm64
            runner: ubuntu-24.04-arm
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the image, and see that it starts
        run: |
          version=${GITHUB_REF_NAME#v}
          image=talos-reconcile:$version-$ARCH
          docker build --platform "linux/$ARCH" --tag "$image" .
          docker run --rm "$image" --version
          docker save --output "talos-reconcile-$version-$ARCH.tar" "$image"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: talos-reconcile-*.tar
          if-no-files-found: error

  chart:
    needs: [test, version]
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Package the chart
        run: helm package deploy/chart
      - uses: actions/upload-artifact@v4
        with:
          name: chart
          path: talos-reconcile-*.tgz
          if-no-files-found: error
