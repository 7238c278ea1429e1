#!/usr/bin/env bash
# Links a machine's network namespace, in which this runs, to the tests' one, which file descriptor 9 leads to.
# Usage: scripts/e2e-network.sh NUMBER CNI_FOLDER
# NUMBER, from 1 to 254, picks the addresses of the machine and its Pods.
set -euo pipefail

number=$1
cni_folder=$2

# tests/e2e/kubelet/node.rs gives the kubelet this address.
address=10.200.$number.2
gateway=10.200.$number.1
pod_subnet=10.244.$number.0/24
service_subnet=10.96.0.0/16
link=node$number

outer_ip() {
    nsenter --net=/proc/self/fd/9 ip "$@"
}

# There is no default route: the machine and its Pods reach the Services, and nothing else.
ip link add eth0 type veth peer name "$link" netns /proc/self/fd/9
ip address add "$address/24" dev eth0
ip link set eth0 up
outer_ip address add "$gateway/24" dev "$link"
outer_ip link set "$link" up
ip route add "$service_subnet" via "$gateway"
outer_ip route add "$pod_subnet" via "$address"

cat >"$cni_folder/pods.conflist" <<END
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
