//! What becomes of the control plane's certSANs.

use super::*;

const HOST: &str = "kubernetes-demo.tenant-demo.svc";
const LONG_HOST: &str = "kubernetes-demo.tenant-demo.svc.cluster.local";
const ADDRESS: &str = "10.96.0.34";

#[test]
fn the_cert_sans_gain_what_is_missing_and_lose_only_what_agents_added_and_no_pool_needs() {
    let old = "10.96.0.1";
    let claims = |address: &str, added: bool, pools: &[&str]| json!({address: {"added": added, "pools": pools}});
    let complete = vec![HOST, LONG_HOST, ADDRESS];
    let before_move = vec![HOST, LONG_HOST, old];
    let both = vec![HOST, LONG_HOST, old, ADDRESS];
    let rows = [
        ("empty", vec![], Value::Null, Some(complete.clone())),
        (
            "foreign entry",
            vec!["z.test"],
            Value::Null,
            Some(vec!["z.test", HOST, LONG_HOST, ADDRESS]),
        ),
        (
            "complete and claimed",
            complete.clone(),
            claims(ADDRESS, true, &["md0"]),
            None,
        ),
        (
            "complete but unclaimed",
            complete.clone(),
            Value::Null,
            Some(complete.clone()),
        ),
        (
            "moved",
            before_move.clone(),
            claims(old, true, &["md0"]),
            Some(complete.clone()),
        ),
        (
            "another pool stays",
            before_move.clone(),
            claims(old, true, &["md0", "md1"]),
            Some(both.clone()),
        ),
        (
            "listed by Helm",
            before_move.clone(),
            claims(old, false, &["md0"]),
            Some(both.clone()),
        ),
        (
            "unreadable claims",
            before_move.clone(),
            json!("garbage"),
            Some(both.clone()),
        ),
    ];
    assert_rows(rows.map(|(name, listed, claims, expected)| {
        let mut world = World::new("");
        let control_plane = &mut world.inputs.control_plane;
        control_plane.data["spec"]["network"]["certSANs"] = json!(listed);
        control_plane.metadata.annotations = Some([("talos-reconcile/cert-sans".into(), claims.to_string())].into());
        let after = world.plan(|plan| plan.cert_sans.as_ref().map(|change| change.edit.after.clone()));
        (name, json!(after), json!(expected))
    }));
}
