//! Every way of writing the same pool, or the same objects, gives the same render.

use crate::harness::*;

const CLEAN: &str = "cluster: demo\nversion: v1.34\ntalos:\n  registryMirrors:\n    a.io: {endpoints: [https://é.test]}\n    b.io: {endpoints: [https://é.test]}\n";

fn render(files: &[&[u8]], flags: &str) -> Finished {
    let (files, mut command) = (files.iter().map(scratch).collect::<Vec<_>>(), binary());
    command
        .args(["render", "--objects"])
        .arg(project("tests/fixtures/objects.yaml"))
        .args(flags.split_whitespace());
    run(command.args(files.iter().map(|file| format!("--file={}", file.path().display()))))
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn encodings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        windows.into(),
        text.replace('\n', "\r").into(),
    ]
}

#[track_caller]
fn assert_same(files: &[&[u8]], flags: &str) {
    let (form, clean) = (render(files, flags).exits(0), render(&[CLEAN.as_bytes()], "--pool md0"));
    assert_eq!(
        (form.stdout, form.stderr),
        (clean.stdout, clean.stderr),
        "{}",
        String::from_utf8_lossy(files[0])
    );
}

#[test]
fn encodings_and_spellings() {
    let texts = [
        parse(CLEAN).to_string(),
        format!("{:#}", parse(CLEAN)).replace("  ", "\t"),
        format!("USER-SUPPLIED VALUES:\n{CLEAN}"),
        format!("COMPUTED VALUES:\n{CLEAN}"),
        format!("---\n# nothing\n---\n{}---\n", CLEAN.replace("talos:", "---\ntalos:")),
        format!("{CLEAN}  version:\n  schematicID: ''\nkubelet:\nresources: {{}}\ngpus: []\nosImage: ''\nrollout: ~\ninstanceType: null\nkernelModules:\n"),
        CLEAN.replace("v1.34", "1.34"),
        "cluster: demo\nversion: v1.34\ntalos: {registryMirrors: {a.io: &m {endpoints: [https://é.test]}, b.io: {<<: *m}}}".into(),
    ];
    for bytes in encodings(CLEAN).into_iter().chain(texts.map(String::into_bytes)) {
        assert_same(&[&bytes], "--pool md0");
    }
    assert_eq!(
        machine("version: 1.32.10")["kubelet"]["image"],
        "ghcr.io/siderolabs/kubelet:v1.32.10"
    );
}

#[test]
fn wrappers_give_the_pool_and_the_namespace_and_flags_win() {
    let wrap = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "x/v1", "kind": kind, "metadata": {"name": name, "namespace": "tenant-demo"}, "spec": spec});
    let nodes = wrap("KubernetesNodes", "demo-md0", parse(CLEAN));
    let release = wrap(
        "HelmRelease",
        "kubernetes-nodes-demo-md0",
        json!({"interval": "5m", "values": parse(CLEAN)}),
    );
    for wrapper in [&nodes, &release, &json!({"kind": "List", "items": [nodes]})] {
        assert_same(&[wrapper.to_string().as_bytes()], "");
    }
    let elsewhere = nodes
        .to_string()
        .replace("demo-md0", "demo-md1")
        .replace("tenant-demo", "other");
    render(&[elsewhere.as_bytes()], "")
        .exits(4)
        .says("other/kubernetes-demo");
    assert_same(&[elsewhere.as_bytes()], "--pool md0 -n tenant-demo");
    render(&[nodes.to_string().as_bytes(), elsewhere.as_bytes()], "")
        .exits(2)
        .says("one pool at a time");
    render(&[nodes.to_string().replace("demo-md0", "md0").as_bytes()], "")
        .exits(2)
        .says("is not demo-<pool>");
    render(
        &[release.to_string().replace("\"interval\"", "\"valuesFrom\"").as_bytes()],
        "",
    )
    .exits(0)
    .says("spec.valuesFrom: is not followed");
}

#[test]
fn files_merge_as_helm_merges_values() {
    let first = "cluster: other\ngpus: [{name: a}]\ninstallDisk: /dev/sdb\ntalos: {registryMirrors: {a.io: {endpoints: [https://old]}, c.io: {endpoints: [https://c]}}}";
    assert_same(
        &[
            first.as_bytes(),
            CLEAN.as_bytes(),
            b"gpus: []\ninstallDisk: null\ntalos: {registryMirrors: {c.io: null}}",
            b"",
        ],
        "--pool md0",
    );
}

#[test]
fn a_dash_is_stdin() {
    let mut command = binary();
    command
        .args(["render", "--pool", "md0", "-f", "-", "--objects"])
        .arg(project("tests/fixtures/objects.yaml"));
    assert_eq!(
        run(command.stdin(scratch(CLEAN).reopen().unwrap())).exits(0).stdout,
        offline(CLEAN, &[]).stdout
    );
}

#[test]
fn objects_come_as_a_list_as_documents_or_as_json() {
    let text = std::fs::read_to_string(project("tests/fixtures/objects.yaml")).unwrap();
    let items = parse(&text)["items"].as_array().unwrap().clone();
    let documents: String = items.iter().map(|item| format!("---\n{item}\n")).collect();
    let appended: String = items.iter().map(|item| format!("{item:#}\n")).collect();
    let from = |bytes: &[u8]| {
        run(binary()
            .args(["render", "-f"])
            .arg(project("examples/minimal.yaml"))
            .arg("--objects")
            .arg(scratch(bytes).path()))
    };
    for bytes in encodings(&text)
        .into_iter()
        .chain([documents, appended, parse(&text).to_string()].map(String::into_bytes))
    {
        assert_eq!(from(&bytes).exits(0).stdout, offline("", &[]).stdout);
    }
    from(text.replace("name: kube-dns", "name: other").as_bytes())
        .exits(4)
        .says("in the objects files: Service kube-system/kube-dns does not exist");
}
