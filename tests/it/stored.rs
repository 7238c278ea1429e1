//! `check` and `status` judge the stored template, whoever wrote it.

use crate::harness::*;

/// A site whose template, of somebody else's, has had its spec edited.
fn site_with(edit: impl FnOnce(&mut Value)) -> Site<'static> {
    let site = STAND.site();
    site.shell_template(|template| edit(&mut template["spec"]["template"]["spec"]));
    site.make_healthy();
    site.put_deployment(TEMPLATE);
    site
}

fn row(site: &Site) -> Value {
    run_without_file(site, "status -o json").json()["pools"][0].take()
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_template_that_makes_no_node_is_a_broken_step_with_or_without_a_pool_file() {
    let token = "aaaaaa.bbbbbbbbbbbbbbbb";
    let patches = |text: &str| ("strategicPatches", json!([text]));
    let rows = [
        (("data", json!("machine: [")), "data: is not valid YAML"),
        (("data", json!("")), "data: has no document with `machine`"),
        (
            ("generateType", json!("worker")),
            "generateType: has CABPT make a PKI of its own",
        ),
        (
            patches("machine: {kubelet: {extraArg: {}}}"),
            "strategicPatches[0].machine.kubelet.extraArg: unknown key",
        ),
        (
            patches("machine: {kubelet: {extraConfig: {shutdownGracePeriod: 5s}}}"),
            "the kubelet would exit",
        ),
        (
            patches(&format!("cluster: {{token: {token}}}")),
            "the bootstrap token in",
        ),
    ];
    each_row(rows, |((field, value), words)| {
        let site = site_with(|spec| spec[field] = value);

        let row = row(&site);

        assert_eq!(row["canScale"], false, "{row}");
        assert!(row["cause"].text().contains(words), "{row}");
        site.check("").exits(1).says(words).omits(token);
    });
}

#[test]
fn a_good_one_passes_although_it_has_dollars_patches_and_only_a_minor_for_its_talos() {
    let site = site_with(|spec| {
        spec["talosVersion"] = "v1.5".into();
        let mut config = parse(spec["data"].text());
        config["machine"]["env"] = json!({"A": "${B} $$"});
        spec["data"] = config.to_string().into();
        spec["strategicPatches"] = json!(["machine: {nodeLabels: {a: b}}"]);
    });

    let row = row(&site);

    assert_eq!(
        (&row["canScale"], row["template"].text()),
        (&json!(true), "current"),
        "{row}"
    );
}

#[test]
fn a_stale_address_is_given_beside_the_clusters() {
    let site = site_with(|_| {});
    let old = site.address();
    let new = site.move_address();

    let cause = row(&site)["cause"].take();

    assert!(
        cause
            .text()
            .ends_with(&format!("it has [{old}], and the cluster [{new}]")),
        "{cause}"
    );
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn an_endpoint_that_the_cluster_is_not_known_to_serve_is_unknown() {
    let endpoint = |url: &str| json!({"cluster": {"controlPlane": {"endpoint": url}}}).to_string();
    let site = site_with(|spec| spec["strategicPatches"] = json!([endpoint("https://api.example.com:6443")]));
    let doubted = row(&site);
    assert_eq!(doubted["canScale"], Value::Null, "{doubted}");
    assert!(
        doubted["cause"].text().contains("dials api.example.com:6443"),
        "{doubted}"
    );

    site.set_cert_sans(&["api.example.com"]);

    assert_eq!(row(&site)["canScale"], true);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_token_that_the_pool_file_itself_overrides_is_unknown() {
    let site = site_with(|_| {});
    let values = "talos: {patches: [{cluster: {token: aaaaaa.bbbbbbbbbbbbbbbb}}]}";
    site.apply(values).did("replaced");
    put_pool_file(&site, "md0", values);

    let row = row(&site);

    assert_eq!((&row["canScale"], row["template"].text()), (&Value::Null, "current"));
}
