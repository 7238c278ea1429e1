#!/usr/bin/env bash
# Plays one machine for the end-to-end tests: a sandbox with a network link, containerd, the images and a kubelet.
# Usage: scripts/e2e-node.sh ASSETS NUMBER KUBELET [FLAG...]
# The current folder holds the machine's files, among them hosts and meminfo. The kubelet finds them in /run/node.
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
# tests/e2e/kubelet/node.rs gives the kubelet this address.
address=10.200.$number.2
gateway=10.200.$number.1
pod_subnet=10.244.$number.0/24
service_subnet=10.96.0.0/16

mount_disks() {
    cp --recursive . /run/node
    mount --bind /run/node/hosts /etc/hosts
    mount --bind /run/node/meminfo /proc/meminfo
    # Empty disks, so that a full one on the host evicts nothing.
    mount -t tmpfs -o mode=755 tmpfs /var/lib
    mount -t tmpfs -o mode=755 tmpfs /var/log
    # A kubelet and containerd would otherwise make folders under /etc, /opt and /usr.
    mount -o remount,bind,ro /
    # A kubelet shares its volumes' mounts with containers. Nothing reaches the host, whose mounts unshare made private.
    mount --make-rshared /
}

outer_ip() {
    nsenter --net=/proc/self/fd/9 ip "$@"
}

# There is no default route: the machine and its Pods reach the Services, and nothing else.
connect() {
    local link=node$number
    ip link add eth0 type veth peer name "$link" netns /proc/self/fd/9
    ip address add "$address/24" dev eth0
    ip link set eth0 up
    outer_ip address add "$gateway/24" dev "$link"
    outer_ip link set "$link" up
    ip route add "$service_subnet" via "$gateway"
    outer_ip route add "$pod_subnet" via "$address"
    exec 9<&-
}

configure_pod_network() {
    mkdir /run/cni
    cat >/run/cni/pods.conflist <<END
{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge",
    "bridge": "pods",
    "isGateway": true,
    "ipam": {"type": "host-local", "subnet": "$pod_subnet", "routes": [{"dst": "$service_subnet"}]}
  }]
}
END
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
connect
configure_pod_network
start_containerd
exec "$@"
