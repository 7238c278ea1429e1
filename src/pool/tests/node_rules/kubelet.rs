//! The rules by which the kubelet starts and its Node registers.

use super::*;

const CLOUD_TAINT: &str = "{key: node.cloudprovider.kubernetes.io/uninitialized, effect: NoSchedule}";
const SIZE: &str = "resources: {cpu: 2, memory: 4Gi}\n";

fn patched_args(flags: &str) -> String {
    patch(&format!("{{kubelet: {{extraArgs: {{{flags}}}}}}}"))
}

#[test]
fn a_flag_that_stops_the_kubelet_is_refused_from_a_pool_key_and_from_a_patch() {
    let rows = [
        (
            "max-pod",
            "1",
            "is not a flag of kubelet v1.35, which would exit; did you mean max-pods?",
        ),
        ("--v", "1", "is not a flag name"),
        ("cert-dir", "/a", "is set by Talos"),
        ("pod-infra-container-image", "a", "was removed in Kubernetes v1.35"),
        ("max-pods", "many", "has a value of the wrong type"),
        (
            "node-labels",
            "a=b,node-role.kubernetes.io/a=",
            "the kubelet may not set the label node-role",
        ),
        ("node-labels", "a=b c", "the kubelet would exit on an entry"),
        (
            "register-with-taints",
            "a=b:NoSchedule,a:NoSchedule",
            "a:NoSchedule is listed twice",
        ),
        ("register-with-taints", "a=b", "a taint needs a key and an effect"),
        (
            "kube-reserved",
            "cpu=1m,memory=1GB",
            "has an amount that is not a quantity",
        ),
        ("kube-reserved", "cpu=1m,memory=64Gi", "reserved memory 256Mi + 64Gi"),
        (
            "eviction-soft",
            "pid.available<5%",
            "leaves the soft threshold pid.available without a grace",
        ),
    ];

    each_row(rows, |(flag, value, words)| {
        let entry = format!("{flag}: '{value}'");
        assert_refused(&[
            (extra_args(&entry), &format!("kubelet.extraArgs.{flag}: {words}")),
            (
                patched_args(&entry),
                &format!("talos.patches[0].machine.kubelet.extraArgs.{flag}: {words}"),
            ),
        ]);
    });
}

#[test]
fn a_flag_is_judged_as_this_talos_passes_it_on() {
    let on_1_12 = "---\ntalos: {version: v1.12.6}";
    let on_1_14 = "---\ntalos: {version: v1.14.0, cabptVersion: v1.14}";
    let is_empty = "rotate-server-certificates: is empty, so the kubelet would exit; give true or false";

    assert_refused(&[
        (extra_args("rotate-server-certificates: ''") + on_1_12, is_empty),
        (patched_args("rotate-server-certificates: ''") + on_1_12, is_empty),
        (patched_args("rotate-server-certificates: ['']") + on_1_14, is_empty),
        (patched_args("v: [1]"), "extraArgs.v: has another shape"),
        (
            patched_args("max-pods: [many, 10]") + on_1_14,
            "has a value of the wrong type",
        ),
        (
            patched_args("feature-gates: [Gone=true, NodeSwap=true]") + on_1_14,
            "Gone is unknown",
        ),
        (extra_args("cert-dir: ''"), "is set by Talos"),
    ]);
    assert_warned(&[(extra_args("fail-swap-on: ''"), "Talos leaves the flag out")]);
    assert_accepted(&[
        // It would otherwise replace the grace periods of the soft thresholds.
        extra_args("eviction-soft-grace-period: ''"),
        patched_args("node-labels: [a=b, c=d]") + on_1_14,
    ]);
}

#[test]
fn a_flag_that_depends_on_the_version_is_a_warning() {
    let old_kubelet = "version: v1.30.4
talos: {version: v1.12.6}";
    // The control plane is too new for such a kubelet, so only the loading is looked at.
    outcome(&(extra_args("brand-new: a") + old_kubelet)).says("yours exits unless it has it");

    assert_warned(&[(
        extra_args("pod-infra-container-image: a") + "version: v1.34",
        "remove it before you upgrade",
    )]);
}

#[test]
fn cadvisors_flags_end_with_kubelet_1_37_but_for_one() {
    let on_1_37 = "version: v1.37.1\ntalos: {version: v1.14.0}";
    let removed = extra_args("containerd-namespace: a");

    outcome(&(removed.clone() + "version: v1.36")).says("remove it before you upgrade");
    assert_refused(&[(removed + on_1_37, "was removed in Kubernetes v1.37")]);
    outcome(&(extra_args("housekeeping-interval: 10s") + on_1_37)).omits("was removed");
}

#[test]
fn a_value_in_a_flags_name_is_refused_only_under_the_pools_own_key() {
    let flag = "feature-gates=A: 'true'";

    assert_refused(&[(extra_args(flag), "is not a flag name")]);
    assert_warned(&[(patched_args(flag), "has part of its value in its name")]);
}

#[test]
fn a_flag_that_drops_part_of_a_field_is_a_warning() {
    let taints = "nodeTaints: [{key: a, effect: NoSchedule}]";

    assert_warned(&[
        (
            extra_args("system-reserved: cpu=1m"),
            "the whole of systemReserved, and so drops its memory",
        ),
        (
            patched_args("eviction-hard: 'memory.available<5%'"),
            "the whole of evictionHard",
        ),
        (
            extra_args("register-with-taints: 'b:NoSchedule'") + taints,
            "and so drops nodeTaints",
        ),
    ]);
}

#[test]
fn a_field_that_talos_cannot_read_is_refused() {
    assert_refused(&[
        (
            extra_config("port: 1"),
            "talos.patches[0].machine.kubelet.extraConfig.port: is a field which",
        ),
        (extra_config("maxPod: 1"), "did you mean maxPods?"),
        (extra_config("maxPods: '200'"), "give a whole number, without quotes"),
        (extra_config("failSwapOn: 'false'"), "give true or false"),
        (extra_config("syncFrequency: 60"), "give a duration"),
        (extra_config("clusterDNS: 192.0.2.1"), "give a list of text"),
        (extra_config("systemReserved: {pid: 100}"), "with numbers in quotes"),
    ]);
    let newer_talos = "osImage: {builtin: {version: v1.15.0}}\n".to_owned();
    outcome(&(newer_talos + &extra_config("brandNew: 1")))
        .accepted()
        .says("is not a field that Talos 1.14 knows");
}

#[test]
fn two_taints_of_one_key_and_effect_are_refused() {
    let own = |taint: &str| format!("nodeTaints: [{taint}]\n");
    let patched = |taint: &str| extra_config(&format!("registerWithTaints: [{taint}]"));
    let taint = "{key: a, effect: NoSchedule}";
    let cloud_by_patch = "talos: {patches: [{cluster: {externalCloudProvider: {enabled: true}}}]}";

    assert_refused(&[
        (
            own(&format!("{taint}, {taint}")),
            "nodeTaints: a:NoSchedule is listed twice",
        ),
        (
            own(taint) + &patched(taint),
            "talos.patches[0].machine.kubelet.extraConfig.registerWithTaints[0]: a:No",
        ),
        (
            own(CLOUD_TAINT) + &read(project("examples/proxmox.yaml")),
            "nodeTaints: the kubelet adds",
        ),
        (own(CLOUD_TAINT) + cloud_by_patch, "nodeTaints: the kubelet adds"),
        (
            patched(CLOUD_TAINT) + &extra_args("cloud-provider: external"),
            "[0]: the kubelet adds",
        ),
    ]);
    assert_accepted(&[own(CLOUD_TAINT), own(taint) + &patched("{key: a, effect: NoExecute}")]);
}

#[test]
fn reservations_must_fit_the_machine() {
    let patched_memory = |amount: &str| extra_config(&format!("kubeReserved: {{memory: {amount}}}"));

    assert_refused(&[
        (
            patched_memory("4Gi") + SIZE,
            "extraConfig.kubeReserved.memory: reserved memory 256Mi + 4Gi",
        ),
        (
            patched_memory("64Gi"),
            "extraConfig.kubeReserved.memory: reserved memory 256Mi + 64Gi",
        ),
        (
            extra_config("evictionHard: {memory.available: 99%}"),
            "hard eviction 99% leave nothing",
        ),
        (
            extra_config("kubeReserved: {cpu: '2'}") + SIZE,
            "reserved CPU 100m + 2 leaves nothing",
        ),
    ]);
    assert_warned(&[
        (
            format!("{SIZE}kubelet: {{kubeReservedMemory: 3500Mi}}"),
            "exceed 95% of 4Gi",
        ),
        (
            patched_memory("3500Mi") + SIZE,
            "kubeReserved.memory: reserved memory 256Mi + 3500Mi",
        ),
        (
            extra_config("kubeReserved: {cpu: 1900m}") + SIZE,
            "reserves all of the node's CPU",
        ),
    ]);
    assert_accepted(&[
        patched_memory("3300Mi") + SIZE,
        extra_config("evictionHard: {memory.available: 100%}"),
        extra_config("kubeReserved: {cpu: '2'}, reservedSystemCPUs: '0'") + SIZE,
    ]);
}

#[test]
fn memory_in_thousandths_of_a_byte_is_a_warning() {
    assert_warned(&[
        (
            "kubelet: {kubeReservedMemory: 500m}".to_owned(),
            "kubelet.kubeReservedMemory: memory of 500m",
        ),
        (extra_config("evictionHard: {memory.available: 500m}"), "write 500Mi"),
        (
            extra_args("system-reserved: 'cpu=500m,memory=500m'"),
            "system-reserved: memory of 500m",
        ),
    ]);
}

#[test]
fn what_a_kubelet_starts_with_is_accepted() {
    assert_accepted(&[
        extra_args("max_pods: 250, rotate-server-certificates: true, cloud-provider: ''"),
        extra_args("node-labels: 'a, node.kubernetes.io/b=c,topology.kubernetes.io/zone=d,'"),
        extra_args("system-reserved: 'cpu=0,memory=1Gi,pid=100'"),
        extra_args("max-pods: many") + &patched_args("max-pods: '250'"),
        extra_config("maxPods: 200, featureGates: {NodeSwap: true}, shutdownGracePeriod: 1m, cpuCFSQuota: null"),
    ]);
}

#[test]
fn only_a_known_resource_is_reserved_and_only_a_threshold_may_be_a_percentage() {
    assert_refused(&[
        (extra_config("kubeReserved: {memory: 10%}"), "is not a quantity"),
        (extra_config("kubeReserved: {pid: '-1'}"), "is not a quantity"),
        (extra_config("kubeReserved: {memroy: 1Gi}"), "use one of cpu, memory"),
        (
            extra_config("evictionHard: {pid.free: 1%}"),
            "use one of memory.available",
        ),
        (extra_config("evictionHard: {pid.available: abc%}"), "give 0% to 100%"),
        (extra_config("evictionHard: {pid.available: 101%}"), "give 0% to 100%"),
        (extra_config("evictionHard: {pid.available: 0Mi}"), "an amount above 0"),
    ]);
    assert_accepted(&[extra_config(
        "kubeReserved: {pid: '100'}, evictionHard: {pid.available: 0.5%}",
    )]);
}

#[test]
fn a_mount_must_bind_and_an_address_must_pass_the_filters() {
    let mount = |fields: &str| {
        patch(&format!(
            "{{kubelet: {{extraMounts: [{{destination: /var/a, {fields}}}]}}}}"
        ))
    };
    let node_ip = |filters: &str| patch(&format!("{{kubelet: {{nodeIP: {{validSubnets: [{filters}]}}}}}}"));

    assert_refused(&[
        (mount("type: bind, options: [rw]"), "extraMounts[0]: cannot be mounted"),
        (node_ip("'!192.0.2.0/24'"), "matches no address"),
        (node_ip("192.0.2.7, '!192.0.2.0/24'"), "matches no address"),
        (node_ip("10.243.1.0/24"), "matches no address"),
    ]);
    assert_accepted(&[
        mount("options: [rbind]"),
        mount("type: tmpfs"),
        node_ip("'!192.0.2.0/24', 192.0.2.7"),
    ]);
}
