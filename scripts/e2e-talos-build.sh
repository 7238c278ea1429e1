#!/usr/bin/env bash
# Builds a Talos worker for the end-to-end tests in ASSETS/talos: its root, its kubelet's image, and its servers.
# Usage: scripts/e2e-talos-build.sh ASSETS KUBELET
# Only a first build needs the network.
set -euo pipefail
cd "$(dirname "$0")/.."

assets=$1
kubelet=$2

runtime=$assets/runtime/usr
programs=$assets/talos/bin
root=$assets/talos/root
# scripts/e2e-talos.sh gives this ID to the worker's root user.
ROOT_ID=100000

export CGO_ENABLED=0
umask 022

# The tags leave out what a worker does not use.
build_programs() {
    go -C tests/node/machined build -tags tcell_minimal,grpcnotrace -ldflags '-s -w' -o "$programs/" tool ./...
    go -C tests/node/containerd build -tags no_btrfs,no_devmapper,no_zfs,grpcnotrace -ldflags '-s -w' -o "$programs/" tool
}

folder_of() {
    go -C tests/node/machined list -m -f '{{.Dir}}' "$1"
}

# make_tree FOLDER: the start of a root, with mount and umount.
make_tree() {
    rm -rf "$1"
    mkdir -p "$1"/{etc,run,tmp,var,usr/{bin,lib,lib64}}
    ln -s usr/bin "$1/bin"
    ln -s usr/bin "$1/sbin"
    ln -s usr/lib "$1/lib"
    ln -s usr/lib64 "$1/lib64"
    add_program "$1" /usr/bin/mount /usr/bin/mount
    add_program "$1" /usr/bin/umount /usr/bin/umount
}

# add_program FOLDER PROGRAM PATH: copies a program to PATH in that root, with this machine's libraries for it.
add_program() {
    install -D "$2" "$1$3"
    local library
    for library in $(ldd "$2" | grep --only-matching '/[^ ]*'); do
        install -D "$library" "$1$library"
    done
}

add_programs() {
    install "$programs/machined" "$root/usr/bin/init"
    install "$programs"/{containerd,containerd-shim-runc-v2,ctr,runc} "$root/usr/bin"
    # The runc above is tests/node/machined/runc, which calls this one.
    add_program "$root" "$runtime/sbin/runc" /usr/bin/runc.real
    local plugin
    for plugin in bridge host-local loopback; do
        add_program "$root" "$runtime/lib/cni/$plugin" "/opt/cni/bin/$plugin"
    done
}

add_configuration() {
    local talos machinery
    talos=$(folder_of github.com/siderolabs/talos)
    machinery=$(folder_of github.com/siderolabs/talos/pkg/machinery)
    install -D -m 644 "$talos/hack/containerd.toml" "$root/etc/containerd/config.toml"
    install -D -m 644 "$talos/hack/cri-containerd.toml" "$root/etc/cri/containerd.toml"
    install -D -m 644 "$talos/hack/cri-plugin.part" "$root/etc/cri/conf.d/00-base.part"
    install -D -m 644 "$machinery/version/os-release" "$root/etc/os-release"
    mkdir "$root/usr/etc"
    echo true >"$root/usr/etc/in-container"
}

# The root is read-only, so whatever Talos mounts over must be there already.
add_mount_points() {
    mkdir -p "$root"/{dev,mnt,proc,sys,system}
    mkdir -p "$root"/etc/{cni/net.d,cri/conf.d/hosts,kubernetes/manifests,ssl/certs}
    mkdir -p "$root"/usr/{lib/modules,libexec/kubernetes,share/spdx,local/lib/kubelet/credentialproviders}
    touch "$root"/etc/{hostname,hosts,resolv.conf,machine-id,extensions.yaml,nfsmount.conf}
    touch "$root/etc/ssl/certs/ca-certificates.crt"
    touch "$root"/etc/cri/conf.d/{cri.toml,01-registries.part,20-customization.part,base-spec.json}
}

write_kubelet_image() {
    local tree=$assets/talos/kubelet
    make_tree "$tree"
    add_program "$tree" "$kubelet" /usr/local/bin/kubelet
    ln -s /run "$tree/var/run"
    scripts/e2e-archive.sh "$tree" kubelet:local 0:0 /usr/local/bin/kubelet >"$tree.tar"
    rm -rf "$tree"
}

build_programs
make_tree "$root"
add_programs
add_configuration
add_mount_points
chown --recursive --no-dereference "$ROOT_ID:$ROOT_ID" "$root"
write_kubelet_image
