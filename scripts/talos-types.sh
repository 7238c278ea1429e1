#!/usr/bin/env bash
# Writes talos-types.yaml and stock-workers.yaml in crates/talos-config/tables from Talos's own Go code. Needs Go.
# Usage: scripts/talos-types.sh [RELEASE]
# A release such as v1.15.0 is first added, or takes the place of its minor's.
set -euo pipefail
cd "$(dirname "$0")/../tests/talos"

machinery=github.com/siderolabs/talos/pkg/machinery
tables=../../crates/talos-config/tables
export CGO_ENABLED=0

pin_release() {
    local release=$1
    if [[ ! $release =~ ^v(1\.[0-9]+)\.[0-9]+$ ]]; then
        echo "scripts/talos-types.sh: $release is not a Talos release; write it like v1.15.0" >&2
        exit 2
    fi
    local modfile=versions/${BASH_REMATCH[1]}.mod
    grep --invert-match '^//' go.mod >"$modfile"
    go mod edit -require "$machinery@$release" "$modfile"
    go mod tidy -modfile "$modfile"
}

# The end-to-end tests run these programs too.
program_of() {
    echo "../../target/talos/$(basename "$1" .mod)"
}

print_types() {
    echo '# The fields and types of each Talos minor. scripts/talos-types.sh writes this, and src/talos/types.rs reads it.'
    local modfile
    for modfile in versions/*.mod; do
        "$(program_of "$modfile")" types "$(go list -modfile "$modfile" -m -f '{{.Dir}}' "$machinery")" || return
    done
}

print_stock_workers() {
    echo "# By Talos minor, the worker config that its own code generates. scripts/talos-types.sh writes this."
    local modfile minor
    for modfile in versions/*.mod; do
        minor=$(basename "$modfile" .mod)
        echo "${minor#1.}: |"
        "$(program_of "$modfile")" stock | sed 's/^/  /' || return
    done
}

[[ $# == 0 ]] || pin_release "$1"
for modfile in versions/*.mod; do
    go build -modfile "$modfile" -o "$(program_of "$modfile")"
done
types=$(print_types)
stock_workers=$(print_stock_workers)
echo "$types" >"$tables/talos-types.yaml"
echo "$stock_workers" >"$tables/stock-workers.yaml"
