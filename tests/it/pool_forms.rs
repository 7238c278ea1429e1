//! Every way of writing the same pool, or the same objects, gives the same render.

use std::sync::LazyLock;

use crate::harness::*;

/// The pool in its plainest form.
const CLEAN: &str = "\
cluster: demo
version: v1.34
talos:
  registryMirrors:
    a.io: {endpoints: [https://é.test]}
    b.io: {endpoints: [https://é.test]}
";

/// Renders from these pool files alone, and the fixture's objects.
fn render(contents: &[impl AsRef<[u8]>], flags: &str) -> Finished {
    let files: Vec<_> = contents.iter().map(scratch).collect();
    let mut command = binary();
    command.arg("render");
    command.arg("--objects").arg(project("tests/fixtures/objects.yaml"));
    command.args(flags.split_whitespace());
    for file in &files {
        command.arg(format!("--file={}", file.path().display()));
    }
    run(&mut command)
}

#[track_caller]
fn assert_same_as_clean(contents: &[impl AsRef<[u8]>], flags: &str) {
    static FROM_CLEAN: LazyLock<Finished> = LazyLock::new(|| render(&[CLEAN], "--pool md0"));

    let finished = render(contents, flags).exits(0);
    assert_eq!(finished.stdout, FROM_CLEAN.stdout);
    assert_eq!(finished.stderr, FROM_CLEAN.stderr);
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// `text` as other editors and shells save it, each with a name.
fn encodings(text: &str) -> [(&'static str, Vec<u8>); 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        ("UTF-16LE with BOM and CRLF", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE with BOM and CRLF", utf16(&windows, u16::to_be_bytes)),
        ("UTF-16LE without BOM", utf16(text, u16::to_le_bytes)),
        ("UTF-8 with BOM and CRLF", windows.into()),
        ("UTF-8 with CR", text.replace('\n', "\r").into()),
    ]
}

#[test]
fn encodings_and_spellings() {
    each_row(encodings(CLEAN), |(_, bytes)| {
        assert_same_as_clean(&[bytes], "--pool md0");
    });

    let as_json = parse(CLEAN);
    let two_documents = CLEAN.replace("talos:", "---\ntalos:");
    // The first two lines continue the `talos` section.
    let empty_values = "  version:
  schematicID: ''
kubelet:
resources: {}
gpus: []
osImage: ''
rollout: ~
instanceType: null
kernelModules:
";
    let with_merge_key = "\
cluster: demo
version: v1.34
talos: {registryMirrors: {a.io: &m {endpoints: [https://é.test]}, b.io: {<<: *m}}}";
    let spellings = [
        as_json.to_string(),
        format!("{as_json:#}").replace("  ", "\t"),
        format!("USER-SUPPLIED VALUES:\n{CLEAN}"),
        format!("COMPUTED VALUES:\n{CLEAN}"),
        format!("---\n# nothing\n---\n{two_documents}---\n"),
        format!("{CLEAN}{empty_values}"),
        CLEAN.replace("v1.34", "1.34"),
        with_merge_key.to_owned(),
    ];
    each_row(spellings, |text| assert_same_as_clean(&[text], "--pool md0"));

    let kubelet = &machine("version: 1.32.10")["kubelet"];
    assert_eq!(kubelet["image"], "ghcr.io/siderolabs/kubelet:v1.32.10");
}

fn wrapper(kind: &str, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "x/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "tenant-demo"},
        "spec": spec,
    })
}

#[test]
fn wrappers_give_the_pool_and_the_namespace_and_flags_win() {
    let nodes = wrapper("KubernetesNodes", "demo-md0", parse(CLEAN));
    let list = json!({"kind": "List", "items": [nodes]}).to_string();
    let nodes = nodes.to_string();
    let release_spec = json!({"interval": "5m", "values": parse(CLEAN)});
    let release = wrapper("HelmRelease", "kubernetes-nodes-demo-md0", release_spec).to_string();
    each_row([&nodes, &release, &list], |text| assert_same_as_clean(&[text], ""));

    let elsewhere = nodes.replace("demo-md0", "demo-md1").replace("tenant-demo", "other");
    render(&[&elsewhere], "").exits(4).says("other/kubernetes-demo");
    assert_same_as_clean(&[&elsewhere], "--pool md0 -n tenant-demo");
    render(&[&nodes, &elsewhere], "").exits(2).says("one pool at a time");

    let misnamed = nodes.replace("demo-md0", "md0");
    render(&[misnamed], "").exits(2).says("is not demo-<pool>");

    let with_values_from = release.replace("\"interval\"", "\"valuesFrom\"");
    let finished = render(&[with_values_from], "").exits(0);
    finished.says("spec.valuesFrom: is not followed");
}

#[test]
fn files_merge_as_helm_merges_values() {
    let before = "
cluster: other
gpus: [{name: a}]
installDisk: /dev/sdb
talos: {registryMirrors: {a.io: {endpoints: [https://old]}, c.io: {endpoints: [https://c]}}}";
    let after = "
gpus: []
installDisk: null
talos: {registryMirrors: {c.io: null}}";

    assert_same_as_clean(&[before, CLEAN, after, ""], "--pool md0");
}

#[test]
fn a_dash_is_stdin() {
    let pool_file = scratch(CLEAN);
    let mut command = binary();
    command.args(["render", "--pool", "md0", "-f", "-"]);
    command.arg("--objects").arg(project("tests/fixtures/objects.yaml"));
    command.stdin(pool_file.reopen().unwrap());

    let from_stdin = run(&mut command).exits(0);

    assert_eq!(from_stdin.stdout, offline(CLEAN, &[]).stdout);
}

/// Renders the minimal pool from this objects file alone.
fn render_from_objects(content: impl AsRef<[u8]>) -> Finished {
    let file = scratch(content);
    let mut command = binary();
    command.args(["render", "-f"]).arg(project("examples/minimal.yaml"));
    command.arg("--objects").arg(file.path());
    run(&mut command)
}

#[test]
fn objects_come_as_a_list_as_documents_or_as_json() {
    let text = fixture("objects.yaml");
    let list = parse(&text);
    let items = list["items"].items();
    let documents: String = items.iter().map(|item| format!("---\n{item}\n")).collect();
    let appended: String = items.iter().map(|item| format!("{item:#}\n")).collect();
    let mut forms = encodings(&text).to_vec();
    forms.push(("YAML documents", documents.into()));
    forms.push(("JSON objects, one after another", appended.into()));
    forms.push(("a JSON list", list.to_string().into()));
    let expected = offline("", &[]).stdout;

    each_row(forms, |(_, bytes)| {
        assert_eq!(render_from_objects(bytes).exits(0).stdout, expected);
    });

    render_from_objects(text.replace("name: kube-dns", "name: other"))
        .exits(4)
        .says("in the objects files: Service kube-system/kube-dns does not exist");
}
