//! Every way of writing the same objects gives the same render.

use super::*;

/// Renders the minimal pool from this objects file alone.
fn render_from_objects(content: impl AsRef<[u8]>) -> Outcome {
    let file = scratch(content);
    let paths = [file.path().to_owned(), project("tests/fixtures/cluster.yaml")];
    outcome_in(&ObjectFiles::read(&paths).unwrap(), "")
}

#[test]
fn objects_come_as_a_list_as_documents_or_as_json() {
    let text = fixture("objects.yaml");
    let list = parse(&text);
    let items = list["items"].as_array().unwrap();
    let each_after = |separator: &str| {
        items
            .iter()
            .fold(String::new(), |text, item| format!("{text}{separator}{item:#}"))
    };
    let mut forms = encodings(&text).to_vec();
    forms.push(("YAML documents", each_after("\n---\n").into()));
    forms.push(("files joined with cat", each_after("\n\u{feff}---\n").into()));
    forms.push(("JSON objects, one after another", each_after("\n").into()));
    forms.push(("a JSON list", list.to_string().into()));
    let expected = &*DEFAULT_TEMPLATE;

    each_row(forms, |(_, bytes)| {
        assert_eq!(render_from_objects(bytes).accepted().template, *expected);
    });

    render_from_objects(text.replace("name: kube-dns", "name: other"))
        .failed(Reason::Waiting)
        .says("Service kube-system/kube-dns does not exist");
}

#[test]
fn the_cluster_must_be_among_the_objects() {
    let without_cluster = ObjectFiles::read(&[project("tests/fixtures/objects.yaml")]).unwrap();

    outcome_in(&without_cluster, "")
        .failed(Reason::Waiting)
        .says("Cluster tenant-demo/kubernetes-demo does not exist")
        .has_errors(1);
}
