#!/usr/bin/env bash
# Installs the committed tree from a git URL or from its crates, and reconciles a pool with that binary.
# Usage: scripts/test-install.sh git|crate [ARGUMENT...]
# Further arguments go to `cargo install`. With --debug it reuses the dependencies that `cargo test` has built.
set -euo pipefail
# shellcheck source=scripts/stand.sh
. "$(dirname "$0")/stand.sh"

install_agent() {
    # These sources are compiled once, so an incremental cache would only fill the disk.
    CARGO_INCREMENTAL=0 cargo install --locked --target-dir "${CARGO_TARGET_DIR:-$project/target}" --root "$work" "$@"
}

install_from_crate() {
    cargo package --locked --no-verify --manifest-path "$project/Cargo.toml" --workspace --exclude stand \
        --target-dir "$work/package"
    local crate
    for crate in "$work"/package/package/*.crate; do
        # A crate's files all have one old date, at which Cargo would take an earlier build for up to date.
        tar --extract --touch --file "$crate" --directory "$work"
    done
    # The library is not in a registry yet, so its package stands in for that.
    local library=("$work"/talos-config-*)
    install_agent --path "$work"/talos-reconcile-* --config "patch.crates-io.talos-config.path='${library[0]}'" "$@"
}

case ${1:-} in
git) install_agent --git "file://$project" "${@:2}" talos-reconcile ;;
crate) install_from_crate "${@:2}" ;;
*)
    echo 'scripts/test-install.sh: name the source, git or crate' >&2
    exit 2
    ;;
esac

start_stand
cd "$work"
echo 'cluster: demo' >pool.yaml
expect 'kubernetes-demo-installed created' bin/talos-reconcile apply -f pool.yaml --pool installed
