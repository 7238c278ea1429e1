#!/usr/bin/env bash
# Runs the end-to-end tests: real controllers, a real kubelet that runs the chart's Pods, and real Talos workers.
# Usage: scripts/e2e.sh [test filters]
# Needs root, Rust, Go and micromamba on Debian, and installs the rest. The tests run in scripts/e2e-sandbox.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

# The tests look for the container runtime and the images here.
assets=$PWD/target/e2e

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

check_requirements
install_tools
unpack_container_runtime
# In the background, because optimising the agent keeps only one core busy for minutes.
scripts/e2e-images.sh "$assets" &
writing_images=$!

# The sandbox has no network, so whatever the stand would fetch or build on demand must be there before.
# Go's compiler is faster when it collects its garbage less often.
fetch_programs=kubelet::sandbox::fetch_programs
GOGC=400 cargo test --locked --test e2e -- --ignored --exact "$fetch_programs"
wait "$writing_images"

# With more at once, two cores starve the controllers, and the agent gives up waiting for a rollout to begin.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-2}
exec scripts/e2e-sandbox.sh cargo test --frozen --test e2e -- --skip "$fetch_programs" "$@"
