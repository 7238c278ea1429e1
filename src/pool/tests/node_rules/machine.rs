//! The rules about versions, labels, mirrors, files and nameservers.

use super::*;

fn kubelet_image(tag: &str) -> String {
    patch(&format!("{{kubelet: {{image: 'r.example.com/kubelet:{tag}'}}}}"))
}

#[test]
fn talos_must_run_the_kubelets_version() {
    assert_refused(&[
        ("version: v1.30.4".to_owned(), "version: Talos v1.13.6 runs"),
        (
            kubelet_image("v1.37.0"),
            "talos.patches[0].machine.kubelet.image: Talos v1.13.6 runs",
        ),
    ]);
    assert_accepted(&[format!("version: v1.30.4\n{}", kubelet_image("v1.35.1"))]);
}

#[test]
fn what_node_restriction_forbids_is_a_warning() {
    assert_warned(&[
        (
            "nodeLabels: {k8s.io/a: b}".to_owned(),
            "nodeLabels.k8s.io/a: under NodeRestriction",
        ),
        (
            patch("{nodeLabels: {k8s.io/a: b}}"),
            "talos.patches[0].machine.nodeLabels.k8s.io/a: under",
        ),
        (patch("{nodeTaints: {a: 'b:NoSchedule'}}"), "use the pool's nodeTaints"),
    ]);
}

#[test]
fn a_mirror_that_cannot_work_is_a_warning() {
    let own = |mirror: &str| format!("talos: {{registryMirrors: {{a.io: {mirror}}}}}");
    let platforms = |mirror: &str| format!("_cluster: {{kubernetes-registries: {{mirrors: {{a.io: {mirror}}}}}}}\n");
    let patched = |mirror: &str| patch(&format!("{{registries: {{mirrors: {{a.io: {mirror}}}}}}}"));
    let document = |endpoints: &str| {
        let document = format!("apiVersion: v1alpha1, kind: RegistryMirrorConfig, name: a.io, endpoints: {endpoints}");
        format!("talos: {{patches: [{{{document}}}]}}")
    };
    let with_path = "{endpoints: [https://m/v2/a]}";

    assert_warned(&[
        (
            own(with_path),
            "talos.registryMirrors.a.io.endpoints: has a URL whose path",
        ),
        (own("{endpoints: []}"), "talos.registryMirrors.a.io.endpoints: is empty"),
        (
            patched(with_path),
            "talos.patches[0].machine.registries.mirrors.a.io.endpoints[0]: has a URL",
        ),
        (patched("{endpoints: [m/a, m/b]}"), "not an http or https URL"),
        (
            patched("{endpoints: []}"),
            "talos.patches[0].machine.registries.mirrors.a.io.endpoints: is empty",
        ),
        (
            document("[{url: https://m/v2/a}]"),
            "talos.patches[0].RegistryMirrorConfig.endpoints[0]: has a URL",
        ),
        (
            platforms(with_path) + &patched("{endpoints: [https://n]}"),
            "_cluster.kubernetes-registries.mirrors.a.io.endpoints: has a URL",
        ),
    ]);
    assert_accepted(&[
        own("{endpoints: [https://m/v2, https://m/v2/, https://m/a]}"),
        platforms(with_path) + &patched("{overridePath: true}"),
        document("[{url: https://m/v2/a, overridePath: true}]"),
    ]);
}

#[test]
fn a_file_is_created_only_where_talos_allows_it() {
    let file = |op: &str, path: &str| patch(&format!("{{files: [{{op: {op}, path: {path}, content: a = 1}}]}}"));
    let refusal = "talos.patches[0].machine.files[0]: creates a file outside /var";

    assert_refused(&[
        (file("create", "/srv/a"), refusal),
        (file("create", "/various/a"), refusal),
        (file("create", "/etc/cri/conf.d/30-own.part"), refusal),
        (file("create", "/etc/kubernetes/manifests/a/b.yaml"), refusal),
    ]);
    assert_accepted(&[
        file("create", "/var/a"),
        file("create", "/etc/cri/conf.d/20-customization.part"),
        file("create", "/etc/kubernetes/manifests/a.yaml"),
        file("overwrite", "/etc/nfsmount.conf"),
    ]);
}

#[test]
fn a_patched_nameserver_that_may_never_answer_is_a_warning() {
    let deletion = "{machine: {network: {nameservers: {$patch: delete}, searchDomains: {$patch: delete}}}}";
    let in_place_of_ours = |patch: &str| format!("talos: {{patches: [{deletion}, {patch}]}}");

    assert_warned(&[
        (
            patch("{network: {nameservers: [192.0.2.53]}}"),
            "set network.nameservers to replace those",
        ),
        (
            in_place_of_ours("{machine: {network: {nameservers: [10.95.0.10]}}}"),
            "talos.patches[1].machine.network.nameservers[0]: the nameserver 10.95.0.10 lies inside",
        ),
        (
            in_place_of_ours("{apiVersion: v1alpha1, kind: ResolverConfig, nameservers: [{address: 10.95.0.10}]}"),
            "talos.patches[1].ResolverConfig.nameservers[0]: the nameserver 10.95.0.10 lies inside",
        ),
    ]);
    assert_accepted(&[in_place_of_ours("{machine: {network: {nameservers: [192.0.2.53]}}}")]);
}
