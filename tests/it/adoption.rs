//! Templates of other chart revisions mean the same as ours, and keep their form.

use crate::harness::*;

const DOCUMENTS: &str = "registryForm: documents";
const GPU: &str = "gpus: [{name: nvidia.com/L40S}]";

fn with_registries(site: &Site, more: &str) -> String {
    let mirror = "{endpoints: ['https://a.example.com/v2/hub', 'https://b.example.com/v2/hub'], overridePath: true}";
    let tls = json!({"ca": site.talos_ca.certificate, "insecureSkipVerify": false});
    format!(
        "talos:\n  registryMirrors: {{docker.io: {mirror}, ghcr.io: {{endpoints: ['https://c.example.com'], \
         skipFallback: true}}}}\n  registryConfig: {{a.example.com: {{tls: {tls}}}}}\n  {more}\n"
    )
}

/// Stores what a chart would that appends the documents, in another order and with its defaults spelt out.
fn shell_template_with_documents(site: &Site) -> Value {
    let hub = |host: &str| json!({"url": format!("https://{host}.example.com/v2/hub"), "overridePath": true});
    let documents = [
        json!({"kind": "RegistryTLSConfig", "name": "a.example.com", "ca": site.talos_ca.certificate.trim()}),
        json!({
            "kind": "RegistryMirrorConfig",
            "name": "ghcr.io",
            "endpoints": [{"url": "https://c.example.com", "overridePath": false}],
            "skipFallback": true,
        }),
        json!({"kind": "RegistryMirrorConfig", "name": "docker.io", "endpoints": [hub("a"), hub("b")]}),
    ];
    site.shell_template(|template| {
        let mut data = data_of(template).to_owned();
        for mut document in documents {
            document["apiVersion"] = "v1alpha1".into();
            data += &format!("---\n{document}\n");
        }
        template["spec"]["template"]["spec"]["data"] = data.into();
    })
}

fn has_documents(site: &Site) -> bool {
    let template = site.template();
    let has_documents = data_of(&template).contains("kind: RegistryMirrorConfig");
    assert_ne!(has_documents, data_of(&template).contains("mirrors:"));
    has_documents
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn registry_documents_are_adopted_and_stay_documents() {
    let site = STAND.site();
    let theirs = shell_template_with_documents(&site);
    let values = with_registries(&site, "");

    site.apply(&values).did("configured");
    assert_eq!(site.uid(), theirs["metadata"]["uid"]);

    site.apply(&values.replace("c.example", "d.example")).did("replaced");
    assert!(has_documents(&site));
    assert!(data_of(&site.template()).contains("d.example.com"));
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_key_chooses_the_form_of_a_new_template_only_and_rolls_nothing() {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    let values =
        |form: &str| with_registries(&site, form).replace(",\"insecureSkipVerify\":false", "") + "rollout: onChange";
    site.apply(&values("")).did("created");

    site.assert_no_writes(|| site.apply(&values(DOCUMENTS)).did("unchanged"));
    assert!(!has_documents(&site));

    site.delete(KIND, TEMPLATE);
    site.apply(&values(DOCUMENTS)).did("created");
    assert!(has_documents(&site));
    assert_eq!(site.rollout_trigger(), Value::Null);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn documents_that_the_inline_form_cannot_say_are_not_taken_for_it() {
    let site = STAND.site();
    let mut template = shell_template_with_documents(&site);
    let data = data_of(&template).replacen("\"overridePath\":true", "\"overridePath\":false", 1);
    template["spec"]["template"]["spec"]["data"] = data.into();
    site.delete(KIND, TEMPLATE);
    site.put(KIND, TEMPLATE, json!({"spec": template["spec"]}));

    site.apply(&with_registries(&site, "")).did("replaced");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn an_old_talos_gets_no_documents() {
    let old = "version: v1.34\ntalos: {version: v1.11.5, registryForm: documents}";
    offline(old, &[]).exits(2).says("documents need Talos 1.12");

    let site = STAND.site();
    shell_template_with_documents(&site);
    site.apply(&(with_registries(&site, "version: v1.11.5") + "version: v1.34"))
        .did("replaced");
    assert!(!has_documents(&site));
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_login_becomes_a_document_and_stays_out_of_the_diff() {
    let site = STAND.site();
    site.put_secret("login", &[("username", "puller"), ("password", PASSWORD)]);
    let values = "talos: {registryForm: documents, registryConfig: {a.io: {authSecretName: login}}}";

    site.dry_run(values).run().exits(0);
    site.apply(values).did("created");

    assert!(data_of(&site.template()).contains("kind: RegistryAuthConfig"));
    site.apply(values).did("unchanged");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_gpu_pool_that_had_no_modules_gets_none_until_it_lists_some() {
    let site = STAND.site();
    let without_modules = site.render("-o json", &format!("{GPU}\nkernelModules: []")).json();
    let theirs = site.shell_template(|template| template["spec"] = without_modules["spec"].clone());

    site.apply(GPU).did("configured");
    site.apply(GPU).did("unchanged");
    assert_eq!(site.uid(), theirs["metadata"]["uid"]);

    site.move_address();
    site.apply(GPU).did("replaced");
    site.apply(GPU).did("unchanged");
    assert_eq!(site.config()["machine"]["kernel"], Value::Null);

    site.apply(&format!("{GPU}\nkernelModules: [{{name: nvidia}}]"))
        .did("replaced");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn our_own_gpu_pool_gets_the_default_modules_once_it_stops_declining_them() {
    let site = STAND.site();
    site.apply(&format!("{GPU}\nkernelModules: []")).did("created");

    site.apply(GPU).did("replaced");

    assert_eq!(site.config()["machine"]["kernel"]["modules"][0]["name"], "nvidia");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_group_of_the_parent_chart_keeps_its_modules_or_their_absence() {
    let group = format!("nodeGroups: {{md0: {{{GPU}}}}}");
    each_row([GPU.to_owned(), format!("{GPU}\nkernelModules: []")], |theirs| {
        let site = STAND.site();
        let rendered = site.render("-o json", &theirs).json();
        site.shell_template(|template| template["spec"] = rendered["spec"].clone());

        site.apply(&group).did("configured");
    });
}
