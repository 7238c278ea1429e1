#!/usr/bin/env bash
# Runs scripts/release.sh against a registry on loopback, and takes what it published as a user would.
# Usage: scripts/test-release.sh AMD64_BINARY [ARM64_BINARY]
# Needs root, buildah and micromamba on Debian. Without the second binary, the first stands in for it.
set -euo pipefail
# shellcheck source=scripts/stand.sh
. "$(dirname "$0")/stand.sh"
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs

registry=127.0.0.1:15443
owner=$registry/owner
version=$(sed -n 's/^version: //p' "$project/deploy/chart/Chart.yaml")
tools=$project/target/release-tools

install_tools() {
    if [[ ! -x $tools/usr/bin/docker-registry ]]; then
        rm -rf "$tools"
        micromamba create --yes --quiet --override-channels -c conda-forge -p "$tools" cosign crane kubernetes-helm
        # Unpacked and not installed, which would start it as a service.
        env --chdir="$work" apt-get download docker-registry
        dpkg --extract "$work"/docker-registry*.deb "$tools"
    fi
    PATH=$tools/bin:$tools/usr/bin:$PATH
}

start_registry() {
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1 \
        -keyout registry.key -out registry.crt 2>/dev/null
    export SSL_CERT_FILE=$work/registry.crt
    cat >registry.yaml <<END
version: 0.1
storage: {filesystem: {rootdirectory: $work/storage}}
http: {addr: "$registry", tls: {certificate: registry.crt, key: registry.key}}
END
    docker-registry serve registry.yaml >registry.log 2>&1 &
    server=$!
    trap 'kill "$server"; finish' EXIT
    curl --silent --retry 20 --retry-connrefused --cacert registry.crt "https://$registry/v2/" >/dev/null
}

install -D "$1" "$work/dist/talos-reconcile-linux-amd64"
install -D "${2:-$1}" "$work/dist/talos-reconcile-linux-arm64"
install_tools
cd "$work"
start_registry

# Signing without a key needs Sigstore's servers, so here it is a throwaway key and no public log.
export COSIGN_PASSWORD=''
cosign generate-key-pair
"$project/scripts/release.sh" "v$version" dist "$owner" --key "$work/cosign.key" \
    --use-signing-config=false --new-bundle-format=false --tlog-upload=false

expect 'arm64: OK' env --chdir=dist sha256sum --check checksums.txt
for artifact in talos-reconcile charts/talos-reconcile; do
    expect 'signatures were verified' \
        cosign verify --key cosign.pub --new-bundle-format=false --insecure-ignore-tlog "$owner/$artifact:$version"
done

image=$owner/talos-reconcile:$version
for architecture in amd64 arm64; do
    expect "\"architecture\":\"$architecture\"" crane config --platform "linux/$architecture" "$image"
    expect '"User":"65532:65532"' crane config --platform "linux/$architecture" "$image"
    crane export --platform "linux/$architecture" "$image" - | tar --extract --to-stdout talos-reconcile |
        cmp - "dist/talos-reconcile-linux-$architecture"
done

helm pull "oci://$owner/charts/talos-reconcile" --version "$version" --untar
expect "repository: $owner/talos-reconcile" cat talos-reconcile/templates/_defaults.tpl
start_stand
expect 'STATUS: deployed' helm install md0 "oci://$owner/charts/talos-reconcile" --set pool=md0 --set config.cluster=demo
expect "$image" kubectl get jobs -o 'jsonpath={..image}'
