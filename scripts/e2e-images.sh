#!/usr/bin/env bash
# Writes the images that the end-to-end tests' nodes load, as archives in ASSETS/images. No registry is asked.
# Usage: scripts/e2e-images.sh ASSETS
set -euo pipefail
cd "$(dirname "$0")/.."

assets=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# write_image NAME TAG PROGRAM [ARGUMENT...]: an image that holds only PROGRAM, and runs it as user 65532.
write_image() {
    local name=$1
    local tag=$2
    local program=$3
    shift 3
    install -D -m 755 "$program" "$work/$name/$name"
    scripts/e2e-archive.sh "$work/$name" "$name:$tag" 65532:65532 "/$name" "$@" >"$assets/images/$name.tar"
}

# Optimised as the Dockerfile's is, so that the memory limit is tried fairly, but without the minutes that LTO takes.
export CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
CARGO_TARGET_DIR=$assets/build scripts/build-static.sh "$work/agent"

mkdir -p "$assets/images"
# The tag that the chart asks for by default.
version=$(sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml | tr -d '"')
write_image talos-reconcile "$version" "$work/agent"
# Every Pod needs a process that holds its namespaces, and with -P catatonit does only that.
write_image pause local "$assets/runtime/usr/bin/catatonit" -P
