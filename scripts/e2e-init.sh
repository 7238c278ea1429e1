#!/usr/bin/env bash
# The first process of scripts/e2e-sandbox.sh: hides what the sandbox would share with its host, then runs the command.
# Usage: e2e-init.sh --join CGROUP [--join CGROUP]... COMMAND...
set -euo pipefail

if (($$ != 1)); then
    echo 'only scripts/e2e-sandbox.sh may start this script' >&2
    exit 1
fi

# Moves into the cgroups, and starts again in a namespace that has them at its top.
if [[ $1 == --join ]]; then
    while [[ $1 == --join ]]; do
        echo $$ >"$2/cgroup.procs"
        shift 2
    done
    exec unshare --cgroup "$0" "$@"
fi

# A kubelet sets these for the whole kernel, or with protectKernelDefaults insists on them. Here they are plain files.
KERNEL_SETTINGS=(
    vm/overcommit_memory=1
    vm/panic_on_oom=0
    kernel/panic=10
    kernel/panic_on_oops=1
    kernel/keys/root_maxkeys=1000000
    kernel/keys/root_maxbytes=25000000
)

# cover FILE TEXT: shows TEXT in place of FILE.
cover() {
    local substitute
    substitute=$(mktemp)
    echo "$2" >"$substitute"
    chmod 644 "$substitute"
    mount --bind "$substitute" "$1"
}

hide_files() {
    mount -t tmpfs -o mode=755 tmpfs /run
    export TMPDIR=/run/tmp
    mkdir "$TMPDIR"
    cover /etc/hosts '127.0.0.1 localhost'
    # This may be a link into /run, which is now empty.
    if [[ -e /etc/resolv.conf ]]; then
        cover /etc/resolv.conf ''
    fi
    mount --bind /dev/null /dev/kmsg
}

# Only the settings under net belong to a namespace.
protect_kernel_settings() {
    mount --bind /proc/sys /proc/sys
    mount --bind /proc/sys/net /proc/sys/net
    mount -o remount,bind,ro /proc/sys
    local setting
    for setting in "${KERNEL_SETTINGS[@]}"; do
        cover "/proc/sys/${setting%=*}" "${setting#*=}"
    done
}

# A new mount shows the sandbox's own network devices, and drops the host's cgroups.
remount_sysfs() {
    umount --lazy /sys
    mount -t sysfs -o ro sysfs /sys
}

mount_v1_cgroups() {
    mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
    local controllers hierarchy
    while IFS=: read -r _ controllers _; do
        [[ -n $controllers ]] || continue
        hierarchy=/sys/fs/cgroup/${controllers#name=}
        mkdir "$hierarchy"
        mount -t cgroup -o "$controllers" cgroup "$hierarchy"
    done </proc/self/cgroup
}

mount_v2_cgroups() {
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    # A cgroup can hand its controllers down only while it holds no process.
    mkdir /sys/fs/cgroup/init
    echo $$ >/sys/fs/cgroup/init/cgroup.procs
    sed -E 's/[a-z_]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
}

hide_files
protect_kernel_settings
if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    remount_sysfs
    mount_v2_cgroups
else
    remount_sysfs
    mount_v1_cgroups
fi
ip link set lo up

# Tells the tests that they may add addresses and start nodes.
export TALOS_RECONCILE_SANDBOX=1
# Not exec: this shell stays, to reap the orphans that fall to a first process.
"$@"
