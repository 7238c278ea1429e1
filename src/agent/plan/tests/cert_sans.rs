//! What becomes of the control plane's certSANs.

use super::*;

const HOST: &str = "kubernetes-demo.tenant-demo.svc";
const LONG_HOST: &str = "kubernetes-demo.tenant-demo.svc.cluster.local";
const ADDRESS: &str = "10.96.0.34";

/// What is added to a list with these entries, or why that is refused.
fn added(values: &str, listed: &[&str]) -> Result<Vec<String>, Reason> {
    let mut world = World::new(values);
    world.inputs.control_plane.data["spec"]["network"]["certSANs"] = json!(listed);
    world.desired = render(&world.pool, &world.inputs).unwrap();
    world.plan(|plan| match &plan.cert_sans {
        Ok(change) => Ok(change.iter().flat_map(|change| change.edit.added.clone()).collect()),
        Err(refusal) => Err(refusal.reason),
    })
}

/// A pool whose workers dial `host`, which the config itself resolves.
fn dialling(host: &str, more: &str) -> String {
    let patch = json!({
        "cluster": {"controlPlane": {"endpoint": format!("https://{host}:6443")}},
        "machine": {"network": {"extraHostEntries": [{"ip": ADDRESS, "aliases": ["api.test"]}]}},
    });
    format!("talos: {{patches: [{patch}]}}\n{more}")
}

#[test]
fn only_what_workers_dial_and_kamaji_does_not_cover_is_added_unless_always() {
    let always = "certSANs: always".to_owned();
    let pinned = "substrate: other\nnetwork: {apiserverAddress: 'fd00::7'}";
    let rows = [
        ("the Service's name", String::new(), vec![], vec![]),
        ("the Service's address", dialling(ADDRESS, ""), vec![], vec![]),
        ("a pinned address behind the name", pinned.to_owned(), vec![], vec![]),
        (
            "a pinned address",
            dialling("[fd00::7]", pinned),
            vec![],
            vec!["fd00::7"],
        ),
        ("that, listed", dialling("[fd00::7]", pinned), vec!["fd00:0::7"], vec![]),
        ("another name", dialling("api.test", ""), vec![], vec!["api.test"]),
        (
            "that, under a wildcard",
            dialling("api.test", ""),
            vec!["*.test"],
            vec![],
        ),
        ("a name that is left to DNS", dialling("dns.test", ""), vec![], vec![]),
        ("always", always.clone(), vec!["z.test"], vec![HOST, LONG_HOST, ADDRESS]),
        (
            "always, after a move",
            always,
            vec![HOST, LONG_HOST, "10.96.0.1"],
            vec![ADDRESS],
        ),
    ];
    assert_rows(
        rows.map(|(name, values, listed, expected)| (name, json!(added(&values, &listed).unwrap()), json!(expected))),
    );
}

#[test]
fn an_entry_that_workers_need_and_that_may_not_be_added_is_a_refusal() {
    let values = dialling("api.test", "certSANs: never");

    assert_eq!(added(&values, &[]), Err(Reason::UnusableInput));
    assert_eq!(added(&values, &["api.test"]), Ok(Vec::new()));
}
