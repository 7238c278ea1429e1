# shellcheck shell=bash
# Sourced by the other scripts: starts the demo's stand, and removes it and $work when the script ends.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)

# The demo stays up until its stdin closes.
start_stand() {
    mkfifo "$work/stdin"
    cargo run --quiet --manifest-path "$project/Cargo.toml" --example demo -- --stay \
        <"$work/stdin" >"$work/demo.log" 2>&1 &
    local demo=$!
    exec 9>"$work/stdin"
    until grep -qs 'Press Enter' "$work/demo.log"; do
        kill -0 "$demo" || { cat "$work/demo.log"; exit 1; }
        sleep 0.5
    done
    eval "$(grep '^export ' "$work/demo.log")"
}

finish() {
    exec 9>&-
    wait
    rm -rf "$work"
}
trap finish EXIT

# expect TEXT COMMAND...: the command must succeed and print TEXT.
expect() {
    local text=$1 output
    shift
    if ! output=$("$@" 2>&1) || [[ $output != *"$text"* ]]; then
        printf 'FAILED: expected %s from %s:\n%s\n' "$text" "$*" "$output" >&2
        exit 1
    fi
    echo "ok: $text"
}
