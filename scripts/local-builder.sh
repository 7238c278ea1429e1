#!/usr/bin/env bash
# Makes the image `local-builder` from this Debian machine's own compilers and crates, without pulling one.
set -euo pipefail
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs
cd "$(dirname "$0")/.."

container=$(buildah from scratch)
trap 'buildah rm "$container" >/dev/null' EXIT
root=$(buildah mount "$container")
mkdir -p "$root"/usr/{bin,lib,lib64,sbin} "$root"/{cargo,rust/lib/rustlib} && install -d -m 1777 "$root/tmp"
ln -s usr/bin usr/lib usr/lib64 usr/sbin "$root"

apt-cache depends --recurse --installed --important dash coreutils gcc libc6-dev | grep '^[a-z]' |
    { xargs dpkg --listfiles 2>/dev/null || true; } | grep -E '^/(usr/(bin|lib|include)|bin/|lib[^/]*/)' | sort -u |
    tar --create --no-recursion --ignore-failed-read --files-from - 2>/dev/null |
    tar --extract --keep-directory-symlink --directory "$root"
ln -sf gcc "$root/usr/bin/cc"

sysroot=$(rustc --print sysroot)
cp -a "$sysroot/bin" "$root/rust"
cp -a "$sysroot"/lib/*.so* "$root/rust/lib"
cp -a "$sysroot/lib/rustlib/$(rustc --print host-tuple)" "$root/rust/lib/rustlib"
cargo vendor --quiet --locked "$root/cargo/vendor"
printf '[source.crates-io]\nreplace-with = "local"\n[source.local]\ndirectory = "/cargo/vendor"\n' \
    >"$root/cargo/config.toml"

buildah config --env PATH=/rust/bin:/usr/bin --env CARGO_HOME=/cargo "$container"
buildah commit --quiet "$container" local-builder
