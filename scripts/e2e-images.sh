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
    install -m 755 "$program" "$work/$name"
    # With a fixed time, the same program gives the same image.
    tar --create --mtime=@0 --file "$work/layer.tar" --directory "$work" "$name"
    local digest
    digest=$(sha256sum "$work/layer.tar" | cut -d ' ' -f 1)

    jq --null-input --arg architecture "$(dpkg --print-architecture)" --arg layer "sha256:$digest" --args '{
        os: "linux",
        architecture: $architecture,
        config: {User: "65532:65532", Entrypoint: $ARGS.positional},
        rootfs: {type: "layers", diff_ids: [$layer]}
    }' -- "/$name" "$@" >"$work/config.json"
    jq --null-input --arg reference "$name:$tag" '[
        {Config: "config.json", RepoTags: [$reference], Layers: ["layer.tar"]}
    ]' >"$work/manifest.json"
    tar --create --file "$assets/images/$name.tar" --directory "$work" manifest.json config.json layer.tar
}

# Built as the Dockerfile builds it, so that the memory limit is tried on the binary that users run.
target=$(rustc --print host-tuple)
RUSTFLAGS='-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs' \
    cargo build --release --locked --bin talos-reconcile --target "$target" --target-dir "$assets/build"

mkdir -p "$assets/images"
# The tag that the chart asks for by default.
version=$(sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml | tr -d '"')
write_image talos-reconcile "$version" "$assets/build/$target/release/talos-reconcile"
# Every Pod needs a process that holds its namespaces, and with -P catatonit does only that.
write_image pause local "$assets/runtime/usr/bin/catatonit" -P
