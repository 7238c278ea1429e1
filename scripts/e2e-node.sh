#!/usr/bin/env bash
# Plays one machine for the end-to-end tests: a sandbox with a network link, containerd, the images and a kubelet.
# Usage: scripts/e2e-node.sh ASSETS NUMBER KUBELET [FLAG...]
# The current folder holds the machine's files, among them meminfo. The kubelet finds them in /run/node.
# NUMBER, from 1 to 254, picks the machine's addresses. The script ends when the kubelet does, with its status.
set -euo pipefail

if [[ -z ${TALOS_RECONCILE_SANDBOX-} ]]; then
    echo 'this script adds network devices, so it runs only inside scripts/e2e-sandbox.sh' >&2
    exit 1
fi

# Starts again in a sandbox of the machine's own. File descriptor 9 leads back to the tests' network.
if [[ $1 != --inside ]]; then
    exec "$(dirname "$0")/e2e-sandbox.sh" "$0" --inside "$@" 9</proc/self/ns/net
fi

assets=$2
number=$3
shift 3

runtime=$assets/runtime/usr

mount_disks() {
    cp --recursive . /run/node
    mount --bind /run/node/meminfo /proc/meminfo
    # Empty disks, so that a full one on the host evicts nothing.
    mount -t tmpfs -o mode=755 tmpfs /var/lib
    mount -t tmpfs -o mode=755 tmpfs /var/log
    # A kubelet and containerd would otherwise make folders under /etc, /opt and /usr.
    mount -o remount,bind,ro /
    # A kubelet shares its volumes' mounts with containers. Nothing reaches the host, whose mounts unshare made private.
    mount --make-rshared /
}

start_containerd() {
    cat >/run/containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:local"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "$runtime/lib/cni", conf_dir = "/run/cni"}
END
    PATH=$runtime/bin:$runtime/sbin:$PATH
    containerd --config /run/containerd.toml --log-level error &
    # ctr waits for the socket.
    local image
    for image in "$assets"/images/*.tar; do
        ctr --connect-timeout 2m --namespace k8s.io images import "$image" >/dev/null
    done
}

mount_disks
mkdir /run/cni
"$(dirname "$0")/e2e-network.sh" "$number" /run/cni
exec 9<&-
start_containerd
exec "$@"
