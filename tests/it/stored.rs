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
        (
            ("data", json!("machine: {<<: {type: worker}}")),
            "data.machine.<<: is a merge key",
        ),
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
            patches("machine: {kubelet: {image: ghcr.io/siderolabs/kubelet:v1.36.0}}"),
            "runs kubelet v1.36, which may not join",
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
        spec["talosVersion"] = "v1.13".into();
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

/// Asserts what `status` answers, and that its cause holds these words.
#[track_caller]
fn assert_answer(site: &Site, can_scale: Option<bool>, words: &str) {
    let row = row(site);
    assert_eq!(row["canScale"], json!(can_scale), "{row}");
    assert!(row["cause"].as_str().unwrap_or_default().contains(words), "{row}");
}

fn put_trustd_for(site: &Site, names: &[&str]) {
    site.put_secret(TRUSTD, &[("tls.crt", &site.talos_ca.issue(names).certificate)]);
}

/// A site whose workers dial `url`. Their hosts file gives the cluster's address to api.internal.
fn site_that_dials(url: &str) -> Site<'static> {
    site_with(|spec| {
        let mut config = parse(spec["data"].text());
        config["cluster"]["controlPlane"]["endpoint"] = url.into();
        config["machine"]["network"]["extraHostEntries"][0]["aliases"] = json!(["api.internal"]);
        spec["data"] = config.to_string().into();
    })
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn both_certificates_must_cover_the_name_that_the_template_dials() {
    let name = "api.internal";
    let site = site_that_dials(&format!("https://{name}:6443"));
    put_trustd_for(&site, &[name]);
    assert_answer(&site, Some(false), &format!("lack {name}, which workers dial"));

    site.set_cert_sans(&[name]);
    assert_answer(&site, Some(true), "");

    site.put_good_trustd();
    assert_answer(&site, None, &format!("does not cover {name}"));
}

#[test]
fn a_name_that_nothing_in_the_config_resolves_is_not_the_clusters_address() {
    let site = site_that_dials("https://api.example.com:6443");
    put_trustd_for(&site, &["api.example.com"]);
    site.set_cert_sans(&["api.example.com"]);

    assert_answer(&site, None, "dials api.example.com:6443");
}

#[test]
fn a_pinned_address_that_the_cluster_does_not_have_is_unknown() {
    let site = site_with(|_| {});
    let values = "certSANs: always\nnetwork: {apiserverAddress: 192.0.2.10}";
    let balance_at = |address: &str| {
        site.set_status(
            "Service",
            RELEASE,
            json!({"loadBalancer": {"ingress": [{"ip": address}]}}),
        );
    };
    site.patch("Service", RELEASE, json!({"spec": {"type": "LoadBalancer"}}));
    balance_at("192.0.2.10");
    site.apply(values).did("replaced");
    put_pool_file(&site, "md0", values);
    assert_answer(&site, Some(true), "");

    // The agent's own entry in the certSANs proves nothing.
    balance_at("192.0.2.11");
    assert_answer(&site, None, "dials 192.0.2.10");
    site.check(values).says("192.0.2.11").omits("has the cluster's address");

    site.set_cert_sans(&["192.0.2.10"]);
    assert_answer(&site, Some(true), "");
}

#[test]
fn a_known_name_with_another_port_is_unknown() {
    let site = site_that_dials("https://api.example.com:9999");
    put_trustd_for(&site, &["api.example.com"]);
    site.set_cert_sans(&["*.example.com"]);

    assert_answer(&site, None, "dials api.example.com:9999");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn trustd_must_cover_the_address_where_the_templates_own_talos_dials_that() {
    each_row(
        [("v1.12.2", "does not cover 10."), ("v1.5", "by name or by address")],
        |(talos, words)| {
            let site = site_with(|spec| spec["talosVersion"] = talos.into());
            assert_answer(&site, None, words);

            put_trustd_for(&site, &[&site.host(), &site.address()]);

            assert_answer(&site, Some(true), "");
        },
    );
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn an_address_as_the_endpoint_must_be_in_the_apiservers_certificate_even_where_the_pool_file_asks_for_it() {
    let site = site_with(|_| {});
    let endpoint = json!({"cluster": {"controlPlane": {"endpoint": "https://192.0.2.10:6443"}}});
    let values = format!("network: {{apiserverAddress: 192.0.2.10}}\ntalos: {{patches: [{endpoint}]}}");
    site.patch("Service", RELEASE, json!({"spec": {"externalIPs": ["192.0.2.10"]}}));
    site.apply(&values).did("replaced");
    put_pool_file(&site, "md0", &values);
    put_trustd_for(&site, &["192.0.2.10"]);
    assert_answer(&site, Some(true), "");

    site.set_cert_sans(&[]);

    assert_answer(&site, Some(false), "lack 192.0.2.10");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_json_patch_is_judged_and_what_the_judge_cannot_tell_is_unknown() {
    let json_patch = json!([{"op": "replace", "path": "/cluster/token", "value": "aaaaaa.bbbbbbbbbbbbbbbb"}]);
    let site = site_with(|spec| spec["configPatches"] = json_patch);
    assert_answer(&site, Some(false), "the bootstrap token in");

    let site = site_with(|spec| spec["imageFactory"] = json!({"extensions": ["a"]}));
    assert_answer(&site, None, "has imageFactory, whose effect");

    let site = site_with(|spec| {
        spec["talosVersion"] = "v1.14.0".into();
        spec["strategicPatches"] = json!(["{apiVersion: v1alpha1, kind: SysctlConfig, params: {vm.swappiness: '1'}}"]);
    });
    assert_answer(&site, None, "if CABPT embeds Talos 1.13");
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
