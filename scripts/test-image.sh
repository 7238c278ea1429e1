#!/usr/bin/env bash
# Builds the image with buildah, and runs it against the stand as a Pod would. Needs root.
# With --no-build it tests the image that was built last.
# BUILDER names the builder image; scripts/local-builder.sh makes one where none can be pulled.
set -euo pipefail
# shellcheck source=scripts/stand.sh
. "$(dirname "$0")/stand.sh"
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs

[[ ${1-} == --no-build ]] || buildah build ${BUILDER:+--build-arg "BUILDER=$BUILDER"} --tag talos-reconcile "$project"
container=$(buildah from --pull-never talos-reconcile)
trap 'buildah rm "$container" >/dev/null; finish' EXIT
root=$(buildah mount "$container")

expect '65532:65532 [/talos-reconcile]' buildah inspect --type image \
    --format '{{.OCIv1.Config.User}} {{.OCIv1.Config.Entrypoint}}' talos-reconcile
[[ $(find "$root" -type f) == "$root/talos-reconcile" ]]
size=$(stat --format %s "$root/talos-reconcile")
((size <= 12000000))
echo "ok: one file of $size bytes"

start_stand
namespace=$(kubectl config view -o 'jsonpath={..namespace}')
server=$(kubectl config view -o 'jsonpath={..server}')
mkdir "$work/account"
kubectl create token agent | tr -d '\n' >"$work/account/token"
printf %s "$namespace" >"$work/account/namespace"
kubectl config view --raw -o 'jsonpath={..certificate-authority-data}' | base64 -d >"$work/account/ca.crt"
printf 'cluster: demo\npool: image\n' >"$work/pool.yaml"
install -m 666 /dev/null "$work/termination-log"
chmod -R a+rX "$work"

# The image's user owns nothing in it, so no path but the termination log is writable.
# That log is outside /dev, where buildah's chroot mounts no volume.
pod() {
    kubectl create configmap pool --from-file "$work/pool.yaml" --dry-run=client -o yaml | kubectl apply -f - >/dev/null
    buildah run --env KUBERNETES_SERVICE_HOST=127.0.0.1 --env "KUBERNETES_SERVICE_PORT=${server##*:}" \
        --volume "$work/account:/var/run/secrets/kubernetes.io/serviceaccount:ro" \
        --volume "$work/termination-log:/termination-log" \
        "$container" -- /talos-reconcile apply --timeout 30s --config-map pool \
        --termination-log /termination-log
}
expect "$namespace/kubernetes-demo-image created" pod
expect unchanged pod
echo 'installDisk: /dev/sdb' >>"$work/pool.yaml"
expect replaced pod
expect /dev/sdb kubectl get talosconfigtemplate kubernetes-demo-image -o 'jsonpath={.spec.template.spec.data}'
echo 'version: v1.31' >>"$work/pool.yaml"
pod 2>/dev/null || echo "exit $?" >"$work/status"
expect 'exit 5' cat "$work/status"
expect 'VersionSkew: kubelet v1.31' cat "$work/termination-log"
