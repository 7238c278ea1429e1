#!/usr/bin/env bash
# The first process of scripts/e2e-talos.sh: does what a container engine would do for Talos, then becomes machined.
# Usage: e2e-talos-init.sh KUBELET_IMAGE
set -euo pipefail

if (($$ != 1)) || [[ ! -f root/usr/etc/in-container ]]; then
    echo 'only scripts/e2e-talos.sh may start this script' >&2
    exit 1
fi

kubelet_image=$1

mount_kernel_files() {
    mount -t proc proc root/proc
    mount -t sysfs -o ro sysfs root/sys
    # Talos would take the host's kernel arguments for its own.
    mount --bind /dev/null root/proc/cmdline
    mount --bind meminfo root/proc/meminfo
}

mount_cgroups() {
    if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
        mount -t cgroup2 cgroup2 root/sys/fs/cgroup
        return
    fi
    mount -t tmpfs -o mode=755 tmpfs root/sys/fs/cgroup
    local controllers hierarchy
    while IFS=: read -r _ controllers _; do
        [[ -n $controllers ]] || continue
        hierarchy=root/sys/fs/cgroup/${controllers#name=}
        mkdir "$hierarchy"
        mount -t cgroup -o "$controllers" cgroup "$hierarchy"
    done <root/proc/self/cgroup
}

mount_disks() {
    local folder
    for folder in run system tmp; do
        mount -t tmpfs -o mode=755 tmpfs "root/$folder"
    done
    mount -t tmpfs -o mode=755,size=4g tmpfs root/var
    mkdir root/var/log
    mount --bind log root/var/log
    # As mounts of their own, these stay writable when the root no longer is.
    for folder in etc/cni etc/kubernetes usr/libexec/kubernetes opt; do
        mount --bind "root/$folder" "root/$folder"
    done
}

# import_image NAMESPACE NAME: reads an archive from stdin.
import_image() {
    chroot root ctr --namespace "$1" images import --local --index-name "$2" - >/dev/null
}

# Talos pulls no image that it finds under the same name.
load_images() {
    local pause_image
    pause_image=$(chroot root containerd config default | sed -n "s/^ *sandbox = '\(.*\)'$/\1/p")
    chroot root containerd --config /etc/containerd/config.toml --log-level error &
    until [[ -S root/run/containerd/containerd.sock ]]; do
        kill -0 $!
        sleep 0.02
    done
    if [[ -n $kubelet_image ]]; then
        import_image system "$kubelet_image" <kubelet.tar
    fi
    import_image k8s.io "$pause_image" <pause.tar
    kill $!
    wait
}

enter_root() {
    cd root
    pivot_root . mnt
    cd /
    # The programs that the shell has found so far are in the old root.
    hash -r
    umount --lazy /mnt
    mount -o remount,bind,ro /
}

# pivot_root refuses a mount that was inherited from outside the user namespace.
mount --rbind root root
ip link set lo up
mount_kernel_files
mount_cgroups
mount_disks
load_images
enter_root
exec /sbin/init
