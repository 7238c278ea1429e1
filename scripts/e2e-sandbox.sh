#!/usr/bin/env bash
# Runs a command in namespaces and cgroups of its own, which go when it ends. Needs root.
# Usage: scripts/e2e-sandbox.sh COMMAND...
# Sandboxes nest: the tests run in one, and each of their nodes in another. cgroup v2 is untried.
set -euo pipefail

name=talos-reconcile-e2e-$SRANDOM
cgroups=()

make_v1_cgroups() {
    local controllers own hierarchy parent
    while IFS=: read -r _ controllers own; do
        # This is the v2 hierarchy of a hybrid machine, which the sandbox does not mount.
        [[ -n $controllers ]] || continue
        hierarchy=$(findmnt --first-only --noheadings --output TARGET --types cgroup --options "$controllers")
        # Below our own cgroup, so that its limits still hold.
        parent=$hierarchy$own
        mkdir "$parent/$name"
        cgroups+=("$parent/$name")
        # A new cpuset has no processors and no memory, and takes no process until it has.
        if [[ -f $parent/cpuset.cpus ]]; then
            cat "$parent/cpuset.cpus" >"$parent/$name/cpuset.cpus"
            cat "$parent/cpuset.mems" >"$parent/$name/cpuset.mems"
        fi
    done </proc/self/cgroup
}

# At the top, because a v2 cgroup that holds processes, as ours does, cannot hand controllers down.
make_v2_cgroup() {
    mkdir "/sys/fs/cgroup/$name"
    cgroups+=("/sys/fs/cgroup/$name")
}

# Killed processes take a moment to leave their cgroups.
remove_cgroup() {
    local deadline=$((SECONDS + 30))
    until find "$1" -depth -type d -delete 2>/dev/null; do
        if ((SECONDS > deadline)); then
            echo "cannot remove the cgroup $1" >&2
            return
        fi
        sleep 0.1
    done
}

clean_up() {
    # A second Ctrl-C must not cut this short.
    trap '' INT TERM HUP
    local job cgroup
    for job in $(jobs -pr); do
        kill -KILL "$job" || true
    done
    wait 2>/dev/null
    for cgroup in "${cgroups[@]}"; do
        remove_cgroup "$cgroup"
    done
}

trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    make_v2_cgroup
else
    make_v1_cgroups
fi

init=("$(dirname "$0")/e2e-init.sh")
for cgroup in "${cgroups[@]}"; do
    init+=(--join "$cgroup")
done

# Each of these dies with the one before: this script, unshare, the sandbox's first process, and all its others.
# It runs in the background, where traps need not wait for it, and env undoes the deafness to SIGINT that this brings.
env --default-signal setpriv --pdeathsig KILL \
    unshare --net --mount --pid --uts --ipc --fork --kill-child --mount-proc "${init[@]}" "$@" &
wait $!
