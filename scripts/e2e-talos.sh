#!/usr/bin/env bash
# Boots a real Talos worker for the end-to-end tests, in container mode. It runs until this script is killed.
# Usage: scripts/e2e-talos.sh ASSETS NUMBER [KUBELET_IMAGE]
# The current folder holds the files machineconfig, hostname and meminfo, and the folder log, which becomes /var/log.
# NUMBER, from 1 to 254, picks the machine's addresses.
# The kubelet's image is loaded under the name KUBELET_IMAGE. Without that, Talos has to pull it.
set -euo pipefail
scripts=$(dirname "$0")

if [[ -z ${TALOS_RECONCILE_SANDBOX-} ]]; then
    echo 'this script adds network devices, so it runs only inside scripts/e2e-sandbox.sh' >&2
    exit 1
fi

# Starts again in a sandbox of the machine's own. File descriptor 9 leads back to the tests' network.
if [[ $1 != --inside ]]; then
    exec "$scripts/e2e-sandbox.sh" "$0" --inside "$@" 9</proc/self/ns/net
fi

assets=$2
number=$3
kubelet_image=${4-}

# Talos sets sysctls for the whole kernel, so its root user must not be the host's.
ROOT_ID=100000
# The worker's root user may be unable to enter the project, so all that it needs is put here.
node=/run/node
root=$node/root

# show SOURCE NAME: makes a file or a folder visible as NAME to the worker.
show() {
    if [[ -d $1 ]]; then
        mkdir "$node/$2"
    else
        touch "$node/$2"
    fi
    # The current folder lies under the /run that the sandbox hides, so it has no path.
    mount --no-canonicalize --bind "$1" "$node/$2"
}

mount_root() {
    mkdir -p "$root" "$node"/{changes,work}
    chown "$ROOT_ID:$ROOT_ID" "$node/changes"
    mount -t overlay -o "lowerdir=$assets/talos/root,upperdir=$node/changes,workdir=$node/work" overlay "$root"
    cat hostname >"$root/etc/hostname"
}

mount_devices() {
    mount -t tmpfs -o "mode=755,uid=$ROOT_ID,gid=$ROOT_ID" tmpfs "$root/dev"
    cp --archive /dev/{null,zero,full,random,urandom,tty} "$root/dev"
    cp --archive /dev/null "$root/dev/kmsg"
}

hand_over_files() {
    chown "$ROOT_ID:$ROOT_ID" log
    show log log
    show meminfo meminfo
    show "$assets/talos/kubelet.tar" kubelet.tar
    show "$assets/images/pause.tar" pause.tar
    show "$scripts/e2e-talos-init.sh" init.sh
    # A user namespace may mount a proc only if it can already see all of one, and the sandbox covers parts of its own.
    mkdir "$node/proc"
    mount -t proc proc "$node/proc"
}

# These are the machine's own cgroups: the sandbox has them at its top.
hand_over_cgroups() {
    chown --recursive "$ROOT_ID:$ROOT_ID" /sys/fs/cgroup
}

# Only a process outside a user namespace can map its IDs, so an idle one holds it meanwhile.
make_namespaces() {
    unshare --user --net sleep infinity &
    holder=$!
    until [[ $(<"/proc/$holder/comm") == sleep ]]; do
        sleep 0.01
    done
    echo "0 $ROOT_ID 65536" >"/proc/$holder/uid_map"
    echo "0 $ROOT_ID 65536" >"/proc/$holder/gid_map"
}

mount_root
mount_devices
hand_over_files
hand_over_cgroups
make_namespaces
nsenter --target "$holder" --net "$scripts/e2e-network.sh" "$number" "$root/etc/cni/net.d"
exec 9<&-

userdata=$(base64 --wrap=0 machineconfig)
cd "$node"
exec env --ignore-environment PATH=/usr/sbin:/usr/bin:/sbin:/bin USERDATA="$userdata" \
    nsenter --target "$holder" --user --net \
    unshare --mount --pid --uts --ipc --cgroup --fork ./init.sh "$kubelet_image"
