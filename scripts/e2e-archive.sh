#!/usr/bin/env bash
# Prints the archive of an image whose only layer is FOLDER, for `ctr images import`.
# Usage: scripts/e2e-archive.sh FOLDER REFERENCE USER PROGRAM [ARGUMENT...]
set -euo pipefail

folder=$1
reference=$2
user=$3
shift 3

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# With a fixed time and order, the same files give the same image.
tar --create --mtime=@0 --sort=name --file "$work/layer.tar" --directory "$folder" .
digest=$(sha256sum "$work/layer.tar" | cut -d ' ' -f 1)

jq --null-input --arg architecture "$(dpkg --print-architecture)" --arg user "$user" --arg layer "sha256:$digest" '{
    os: "linux",
    architecture: $architecture,
    config: {User: $user, Entrypoint: $ARGS.positional},
    rootfs: {type: "layers", diff_ids: [$layer]}
}' --args -- "$@" >"$work/config.json"
jq --null-input --arg reference "$reference" '[
    {Config: "config.json", RepoTags: [$reference], Layers: ["layer.tar"]}
]' >"$work/manifest.json"
tar --create --directory "$work" manifest.json config.json layer.tar
