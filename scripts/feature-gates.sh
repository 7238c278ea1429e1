#!/usr/bin/env bash
# Writes crates/talos-config/tables/feature-gates.yaml from the source of each Kubernetes release below. Needs Go and jq.
set -euo pipefail
cd "$(dirname "$0")/.."

# The source of v1.31 has no list of its gates.
RELEASES=(32.13 33.13 34.4 35.12 36.8 37.3)

folder_of() {
    env --chdir=/ go mod download -json "$1" | jq --raw-output --exit-status .Dir
}

# One line for each gate: its name, and its value if that is locked. A gate's last state is the release's own.
gates_of() {
    local kubernetes client
    kubernetes=$(folder_of "k8s.io/kubernetes@v1.$1")
    client=$(folder_of "k8s.io/client-go@v0.$1")
    find "$kubernetes/test" -name '*versioned_feature_list.yaml' -exec awk '
        $2 == "name:" { name = $3 }
        $2 == "default:" { value = $3 }
        $1 == "lockToDefault:" { locked[name] = ($2 == "true" ? value : "") }
        END { for (name in locked) print name, locked[name] }' {} +
    # Those lists leave out the client's gates and two that stand for many, and give a few by their name in Go.
    sed --quiet --regexp-extended 's/.*\bFeature = "(\w+)".*/\1/p' \
        "$client/features/known_features.go" "$kubernetes/pkg/features/kube_features.go"
    printf '%s\n' AllAlpha AllBeta
}

table=$(
    for release in "${RELEASES[@]}"; do
        gates_of "$release" | sed "s/^/${release%.*} /" || exit
    done | LC_ALL=C sort --key=2,2 --key=1,1n | awk '
        function finish() { if (name) print "  " name ": {minors: [" first ", " last "]" lock "}" }
        $2 != name { finish(); name = $2; first = $1; lock = "" }
        { last = $1 }
        $3 && !lock { lock = ", locked: [" $1 ", " $3 "]" }
        END { finish() }'
)
cat >crates/talos-config/tables/feature-gates.yaml <<EOF
# Kubernetes's feature gates. scripts/feature-gates.sh writes this from its source.
# Each has its first and last minor among these, and maybe the minor from which it is locked, with that value.
minors: [${RELEASES[0]%.*}, ${RELEASES[-1]%.*}]
gates:
$table
EOF
