#!/bin/sh
# Builds the static binary that the image and a release hold, for this machine's architecture.
# Usage: scripts/build-static.sh FILE
set -eu

target=$(rustc --print host-tuple)
# Naming the target keeps crt-static away from build scripts and proc macros.
# Packed relocations save a thirtieth of the image, and are read at every start.
RUSTFLAGS='-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs' \
    cargo build --release --locked --bin talos-reconcile --target "$target"
install -D -m 755 "${CARGO_TARGET_DIR:-target}/$target/release/talos-reconcile" "$1"
