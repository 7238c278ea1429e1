# This workflow is linted with actionlint, but has never run on GitHub.
#
# Every push and pull request runs the three parts of .ci/run side by side. A tag v<version> and the weekly schedule add
# --all, and the tag is then built and published.
# Only the job `publish` may write, and it compiles nothing. No job needs a stored secret.
name: CI

on:
  push:
  pull_request:
  schedule:
    - cron: '17 3 * * 1'

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        part: [lint, test, lane]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      PART: ${{ matrix.part }}
      DEPTH: ${{ (github.event_name == 'schedule' || github.ref_type == 'tag') && '--all' || '' }}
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
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/go-build
            ~/go/pkg/mod
            target
            !target/debug/incremental
            !target/e2e/talos
          key: ${{ matrix.part }}${{ env.DEPTH }}-${{ hashFiles('Cargo.lock', 'tests/**/*.sum', '.ci/run') }}
          restore-keys: ${{ matrix.part }}
      - name: Run it as root
        # sudo resets PATH and HOME, which lead to the tools installed above.
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run ${DEPTH:+"$DEPTH"} "$PART"
      - name: Let the cache read what root has built
        run: sudo chown --recursive "$USER" target ~/.cargo ~/.cache ~/go || true

  binary:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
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
      BINARY: dist/talos-reconcile-linux-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the static binary, and see that it starts
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
          scripts/build-static.sh "$BINARY"
          "$BINARY" --version
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.arch }}
          path: dist/*
          if-no-files-found: error

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # the release
      packages: write # the image and the chart
      id-token: write # the identity that signs them
    env:
      REGISTRY: ghcr.io
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: binary-*
          merge-multiple: true
          path: dist
      - uses: sigstore/cosign-installer@v4.0.0
      - name: Publish and sign the image and the chart
        # buildah, helm and cosign all read docker's login.
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          scripts/release.sh "$GITHUB_REF_NAME" dist "$REGISTRY/${GITHUB_REPOSITORY_OWNER,,}"
      - name: Publish the binaries and their checksums
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
