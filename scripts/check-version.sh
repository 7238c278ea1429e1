#!/usr/bin/env bash
# Checks that the chart and the library have the version of Cargo.toml. Given a tag, checks that too: scripts/check-version.sh v1.2.3
set -euo pipefail
cd "$(dirname "$0")/.."

version_in() {
    sed -n '/^\[package\]/,/^$/ s/^version = "\(.*\)"$/\1/p' "$1"
}

version=$(version_in Cargo.toml)
status=0

# compare WHAT FOUND EXPECTED
compare() {
    if [[ $2 != "$3" ]]; then
        echo "$1 is '$2', but Cargo.toml calls for '$3'" >&2
        status=1
    fi
}

for key in version appVersion; do
    in_chart=$(sed -n "s/^$key: *//p" deploy/chart/Chart.yaml | tr -d "\"'")
    compare "Chart.yaml's $key" "$in_chart" "$version"
done
compare "The version of talos-config" "$(version_in crates/talos-config/Cargo.toml)" "$version"
if (($# > 0)); then
    compare 'The tag' "$1" "v$version"
fi
exit "$status"
