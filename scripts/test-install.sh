#!/usr/bin/env bash
# Installs the committed tree from a git URL and from its crate, and reconciles a pool with each binary.
# Arguments go to `cargo install`. With --debug it reuses the dependencies that `cargo test` has built.
set -euo pipefail
# shellcheck source=scripts/stand.sh
. "$(dirname "$0")/stand.sh"

# install_into NAME ARGUMENT...: installs the binary as $work/NAME/bin/talos-reconcile.
install_into() {
    local name=$1
    shift
    # These sources are compiled once, so an incremental cache would only fill the disk.
    CARGO_INCREMENTAL=0 cargo install --locked --target-dir "${CARGO_TARGET_DIR:-$project/target}" \
        --root "$work/$name" "$@"
}

install_into git --git "file://$project" "$@" talos-reconcile

cargo package --locked --no-verify --manifest-path "$project/Cargo.toml" --package talos-reconcile \
    --target-dir "$work/package"
# A crate's files all have one old date, at which Cargo would take an earlier build for up to date.
tar --extract --touch --file "$work"/package/package/talos-reconcile-*.crate --directory "$work"
install_into crate --path "$work"/talos-reconcile-* "$@"

start_stand
cd "$work"
echo 'cluster: demo' >pool.yaml
for source in git crate; do
    expect "kubernetes-demo-$source created" "$source/bin/talos-reconcile" apply -f pool.yaml --pool "$source"
done
