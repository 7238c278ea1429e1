#!/usr/bin/env bash
# Writes crates/talos-config/tables/talos-types.yaml from Talos's own Go types. Needs Go.
# Usage: scripts/talos-types.sh [RELEASE]
# A release such as v1.14.0 is first added, or takes the place of its minor's.
set -euo pipefail
cd "$(dirname "$0")/../tests/talos"

machinery=github.com/siderolabs/talos/pkg/machinery
export CGO_ENABLED=0

pin_release() {
    local release=$1
    if [[ ! $release =~ ^v(1\.[0-9]+)\.[0-9]+$ ]]; then
        echo "scripts/talos-types.sh: $release is not a Talos release; write it like v1.14.0" >&2
        exit 2
    fi
    local modfile=versions/${BASH_REMATCH[1]}.mod
    grep --invert-match '^//' go.mod >"$modfile"
    go mod edit -require "$machinery@$release" "$modfile"
    go mod tidy -modfile "$modfile"
}

# The end-to-end tests run these programs too.
print_section() {
    local modfile=$1
    local program
    program=../../target/talos/$(basename "$modfile" .mod)
    go build -modfile "$modfile" -o "$program"
    "$program" types "$(go list -modfile "$modfile" -m -f '{{.Dir}}' "$machinery")"
}

[[ $# == 0 ]] || pin_release "$1"
table=$(
    echo '# The fields and types of each Talos minor. scripts/talos-types.sh writes this, and crates/talos-config/src/talos/types.rs reads it.'
    for modfile in versions/*.mod; do
        print_section "$modfile" || exit
    done
)
echo "$table" >../../crates/talos-config/tables/talos-types.yaml
