#!/usr/bin/env bash
# Publishes and signs a release's image and chart, and writes its checksums.
# Usage: scripts/release.sh TAG FOLDER REGISTRY/OWNER [COSIGN_FLAG...]
# FOLDER holds talos-reconcile-linux-amd64 and -arm64. Needs buildah, helm and cosign, each logged in.
# Without further flags cosign uses no key, and signs with the identity of the workflow that runs it.
set -euo pipefail

tag=$1
binaries=$(realpath "$2")
image=$3/talos-reconcile
charts=$3/charts
cosign_flags=("${@:4}")
version=${tag#v}

cd "$(dirname "$0")/.."
work=$(mktemp -d)
manifest=talos-reconcile-release-$$
trap 'buildah manifest rm "$manifest" >/dev/null 2>&1; rm -rf "$work"' EXIT

# A tag can be moved, so a signature is for a digest.
sign() {
    cosign sign --yes "${cosign_flags[@]}" "$1"
}

write_checksums() {
    env --chdir="$binaries" sha256sum talos-reconcile-linux-{amd64,arm64} >"$binaries/checksums.txt"
}

publish_image() {
    local architecture
    for architecture in amd64 arm64; do
        install -D -m 755 "$binaries/talos-reconcile-linux-$architecture" "$work/$architecture/talos-reconcile"
        buildah build --quiet --platform "linux/$architecture" --manifest "$manifest" \
            --build-context "build=$work/$architecture" .
    done
    buildah manifest push --quiet --all --digestfile "$work/digest" "$manifest" "docker://$image:$version"
    sign "$image@$(<"$work/digest")"
}

publish_chart() {
    cp -r deploy/chart "$work/chart"
    # The helpers for a parent chart have defaults of their own.
    sed -i "s|^  repository: talos-reconcile$|  repository: $image|" "$work"/chart/{values.yaml,templates/_defaults.tpl}
    helm package "$work/chart" --destination "$work"
    helm push "$work/talos-reconcile-$version.tgz" "oci://$charts" 2>&1 | tee "$work/pushed"
    sign "$charts/talos-reconcile@$(sed -n 's/^Digest: //p' "$work/pushed")"
}

scripts/check-version.sh "$tag"
write_checksums
publish_image
# Last, so that no chart names an image that is missing.
publish_chart
