#!/usr/bin/env bash
# Runs the end-to-end tests: real controllers, a real kubelet that runs the chart's Pods, and real Talos workers.
# Usage: scripts/e2e.sh [--all] [test filters]
# --all adds the older minors of Talos and the second release of Cluster API.
# Needs root, Rust, Go and micromamba on Debian, and installs the rest. The tests run in scripts/e2e-sandbox.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

# The tests look for the container runtime and the images here.
assets=$PWD/target/e2e

is_all=false
if [[ ${1:-} == --all ]]; then
    is_all=true
    shift
fi

fail() {
    echo "scripts/e2e.sh: $1" >&2
    exit 1
}

check_requirements() {
    ((EUID == 0)) || fail 'run this as root: a kubelet needs it, and so does the sandbox that keeps it off this machine'
    local program
    for program in cargo go apt-get; do
        hash "$program" 2>/dev/null || fail "$program is not on the PATH"
    done
}

install_tools() {
    if ! hash faketime ip jq socat 2>/dev/null; then
        apt-get update
        apt-get install --yes --no-install-recommends faketime iproute2 jq socat
    fi
}

# Unpacked and not installed, because installing containerd would start it as a service.
unpack_container_runtime() {
    local runtime=$assets/runtime
    [[ -d $runtime ]] && return
    local downloads=$assets/downloads
    rm -rf "$downloads"
    mkdir -p "$downloads"
    apt-get update
    env --chdir="$downloads" apt-get download catatonit containerd containernetworking-plugins runc
    local package
    for package in "$downloads"/*.deb; do
        dpkg --extract "$package" "$downloads/root"
    done
    # Moved last, so that an interrupted run starts afresh.
    mv "$downloads/root" "$runtime"
    rm -rf "$downloads"
}

# build_controllers RELEASE: Cluster API, where tests/stand/src/controllers.rs looks for it.
build_controllers() {
    go -C "tests/controllers/$1" build -o "$PWD/target/controllers/$1"
}

# The sandbox has no network, so whatever the tests would fetch or build on demand must be there before.
build_programs() {
    # Go's compiler is faster when it collects its garbage less often.
    local -x CGO_ENABLED=0 GOGC=400
    local kubelet
    cargo run --locked --quiet --example install_programs -- \
        etcd helm kube-apiserver kube-controller-manager kube-scheduler kubectl talosctl >/dev/null
    kubelet=$(cargo run --locked --quiet --example install_programs -- kubelet)
    cargo test --locked --test e2e --no-run

    build_controllers v1.10
    scripts/e2e-talos-build.sh "$assets" "$kubelet"
    if $is_all; then
        build_controllers v1.14
        scripts/talos-types.sh
        git diff --exit-code crates/talos-config/tables || fail "Talos's tables were out of date"
    else
        # The minor that CABPT embeds, and the newest.
        local minor
        for minor in 1.13 1.14; do
            go -C tests/talos build -modfile "versions/$minor.mod" -o "$PWD/target/talos/$minor"
        done
    fi
}

check_requirements
install_tools
unpack_container_runtime
# In the background, because compiling the agent leaves a core idle for much of the time.
scripts/e2e-images.sh "$assets" &
writing_images=$!
build_programs
wait "$writing_images"

if $is_all; then
    set -- --include-ignored "$@"
fi
# With more at once, two cores starve the controllers, and the agent gives up waiting for a rollout to begin.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-2}
exec scripts/e2e-sandbox.sh cargo test --frozen --test e2e -- "$@"
