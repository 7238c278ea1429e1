//! No secret in any output. The harness also searches every other test's output.

use crate::harness::*;

const OLD_TOKEN: &str = "0ldt0k.en0from0last0yea";

/// How a webhook's refusal quotes the templates that it was shown.
#[derive(Clone, Copy, Debug)]
enum Quote {
    BothObjects,
    NewConfig,
    BothConfigsEscaped,
    BothTokensAlone,
    ClusterSecretInBase64,
}

impl Quote {
    fn message(self, new: &Value, old: &Value) -> String {
        let setting = |template: &Value, section: &str, key: &str| {
            let config = parse(data_of(template));
            config[section][key].text().to_owned()
        };
        let token = |template: &Value| setting(template, "machine", "token");
        match self {
            Self::BothObjects => format!("refused {new} over {old}"),
            Self::NewConfig => format!("refused {}", data_of(new)),
            Self::BothConfigsEscaped => format!("refused {:?} and {:?}", data_of(old), data_of(new)),
            Self::BothTokensAlone => format!("{} {}", token(new), token(old)),
            Self::ClusterSecretInBase64 => format!("refused {}", encode(&setting(new, "cluster", "secret"))),
        }
    }
}

#[test]
fn a_server_that_quotes_the_object_leaks_nothing() {
    let site = STAND.site();
    let (_, machine_token) = TOKENS[0];
    site.shell_template(|template| {
        let config = data_of(template).replace(machine_token, OLD_TOKEN);
        template["spec"]["template"]["spec"]["data"] = config.into();
    });
    let termination_log = site.folder.join("termination-log");
    let rows = [
        (Quote::BothObjects, "text"),
        (Quote::NewConfig, "json"),
        (Quote::BothConfigsEscaped, "text"),
        (Quote::BothTokensAlone, "json"),
        (Quote::ClusterSecretInBase64, "text"),
    ];

    each_row(rows, |(quote, log_format)| {
        site.script_webhooks(move |review| Verdict::Deny(422, quote.message(&review.object, &review.old)));
        let apply = site
            .agent("apply", "")
            .args(&format!("--termination-log {}", termination_log.display()))
            .args(&format!("--log-format {log_format}"));

        apply.json().run().failed(5, "Denied").omits(OLD_TOKEN);

        let stored = Finished {
            code: None,
            stdout: json!(site.list("Event")).to_string(),
            stderr: read(&termination_log),
        };
        keeps_secrets(&site, stored).omits(OLD_TOKEN).says("denied the request");
    });
}

#[test]
fn what_only_looks_like_a_secret_is_masked_in_the_diff_and_nowhere_else() {
    let site = STAND.site();
    let values = "nodeLabels: {vault-secrets: demo}";
    site.apply(values).did("created");
    let changed = format!("{values}\n{CHANGED}");

    let relabelled = site.dry_run("nodeLabels: {vault-secrets: other}").run().exits(0);
    relabelled.says("vault-secrets: <secret").says(TEMPLATE).omits("***");
    site.apply(&changed).did("replaced").says(TEMPLATE).omits("***");
}

/// Every place where a user can put a credential that Talos does not know as one. `$` stands for it.
const HIDING_PLACES: &str = r#"
talos:
  registryMirrors:
    a.io: {endpoints: ['https://a.example.com/v2?ns=docker.io&sig=$1', 'https://bob:$2/x@b.example.com', 'c?k=$3']}
  patches:
  - machine:
      env: {ANYTHING: $4, https_proxy: 'http://proxy:3128/?auth=$5'}
      files: [{path: /var/a, op: create, content: 'Authorization: Basic $6'}]
      nodeAnnotations: {a: 'Authorization: Bearer $7', apiKey: $8, b: '{"API-KEY": "$9"}', contact: ops@example.com}
      install: {extraKernelArgs: ['talos.config=https://c.example.com?code=$a', 'x.api_key=$b', console=ttyS0]}
      kubelet: {extraArgs: {'node-labels=api_key=$c': ''}}
      pods: [{spec: {containers: [{livenessProbe: {httpGet: {httpHeaders: [{name: X-Tenant, value: $h}]}}}]}}]
      logging: {destinations: [{endpoint: 'udp://192.0.2.1:5140', format: json_lines, extraTags: {who: $i}}]}
  - cluster: {extraManifestHeaders: {X-Tenant: $j}}
kubelet:
  extraArgs:
    manifest-url: https://d.example.com/pods?access=$d
    manifest-url-header: 'Authorization:Bearer $e'
    storage-driver-password: $f
    max-pods: 123
nodeLabels: {example.com/api_key: $g}
"#;

#[test]
fn a_credential_is_masked_wherever_it_stands_on_both_sides_of_a_diff() {
    let site = STAND.site();
    let (old, new) = (
        HIDING_PLACES.replace('$', "0ld0ne"),
        HIDING_PLACES.replace('$', "n3w0ne"),
    );
    let omits_both = |finished: Finished| finished.omits("0ld0ne").omits("n3w0ne");

    let mut first = omits_both(site.dry_run(&old).run().exits(0));
    let ordinary = [
        "https://a.example.com/v2?ns=docker.io&sig=<secret",
        "@b.example.com",
        "ops@example.com",
        "console=ttyS0",
        "path: /var/a",
        "max-pods: \"123\"",
    ];
    for text in ordinary {
        first = first.says(text);
    }

    omits_both(site.apply(&old).did("created"));
    omits_both(site.dry_run(&new).run().exits(0)).says("pods?access=<secret");
    omits_both(site.dry_run(&new).json().run().did("replaced"));
    omits_both(site.agent("check", &new).run()).says("template");
    offline_unchecked(&new, &[]).exits(0).says("sig=n3w0ne1");
}

#[test]
fn a_json_patch_in_the_old_template_shows_its_op_and_path() {
    let site = STAND.site();
    site.shell_template(|template| {
        let patch = json!({"op": "add", "path": "/machine/env", "value": {"A": PASSWORD}});
        template["spec"]["template"]["spec"]["configPatches"] = json!([patch]);
    });

    let preview = site.dry_run("").run().exits(0);

    preview.says("op: add").says("path: /machine/env").says("A: <secret");
}

#[test]
fn a_credential_in_a_message_reaches_no_report_event_or_termination_log() {
    let site = STAND.site();
    let termination_log = site.folder.join("termination-log");
    site.script_webhooks(|_| {
        let words = format!("https://m.io?sig={PASSWORD} api_key={PASSWORD} Authorization: Bearer {PASSWORD} are bad");
        Verdict::Deny(422, words)
    });
    let rows = [
        (
            "",
            5,
            "https://m.io?sig=*** api_key=*** Authorization: Bearer *** are bad",
        ),
        (
            "talos: {installerRepository: 'https://r.io?k=$'}",
            2,
            "the value is not",
        ),
        ("time: {servers: ['Authorization: Bearer $']}", 2, "the value is not"),
        ("nodeLabels: {api_key: '$ !'}", 2, "api_key: the value is not"),
        (
            "kubelet: {extraArgs: {'api_key=$': ''}}",
            2,
            "api_key=***: is not a flag name",
        ),
        (
            "talos: {registryConfig: {'https://r.io?k=$': {}}}",
            2,
            "?k=***: is not a registry host",
        ),
        (
            "talos: {registryConfig: {'bob:$@r.io/a': {}}}",
            2,
            "***@r.io/a: is not a registry host",
        ),
    ];

    each_row(rows, |(values, exit_code, words)| {
        let apply = site.agent("apply", &values.replace('$', PASSWORD));
        let apply = apply.args(&format!("--termination-log {}", termination_log.display()));

        apply.json().run().exits(exit_code).says(words);

        let stored = Finished {
            code: None,
            stdout: json!(site.list("Event")).to_string(),
            stderr: read(&termination_log),
        };
        keeps_secrets(&site, stored).says(words);
    });
}

#[test]
fn the_libraries_that_log_bodies_stay_silent_at_any_level() {
    let site = STAND.site();
    site.delete("Service", RELEASE);
    let mut apply = site.short_apply("");
    let everything = "trace,kube_client=trace,kube_runtime=trace,hyper=trace";
    apply.command.env("RUST_LOG", everything);

    let log = apply.run().exits(4).stderr;

    for line in log.lines() {
        let is_ours = ["GET /", "POST /", "waiting"].iter().any(|words| line.contains(words));
        assert!(is_ours, "{line}\nin\n{log}");
    }
}

#[test]
fn a_broken_file_is_not_quoted() {
    let site = STAND.site();

    let kubeconfig = site.write("broken", &format!("users:\n- user: {{token: {PASSWORD}}}\n  name: [\n"));
    let flag = format!("--kubeconfig {}", kubeconfig.display());
    site.agent("apply", "").args(&flag).json().run().failed(2, "BadUsage");

    let not_yaml = format!("proxy: {{http: 'http://u:{PASSWORD}@proxy'\nx: [");
    site.apply(&not_yaml).failed(2, "InvalidPool");

    let not_urls = format!("proxy: {{http: 'u:{PASSWORD}@proxy', https: 'http://u:{PASSWORD}/#@proxy'}}");
    site.apply(&not_urls).failed(2, "InvalidPool");

    let read_as_a_tag = format!("talos: {{patches: [{{password: !{PASSWORD} }}]}}");
    site.apply(&read_as_a_tag).failed(2, "InvalidPool").says("quote it");

    let broken_objects = [
        format!("kind: Secret\ndata: {{token: {PASSWORD}\nx: ["),
        format!("apiVersion: v1\nkind: Secret\nmetadata: {PASSWORD}"),
    ];
    each_row(broken_objects, |objects| {
        let file = scratch(objects);
        let path = file.path().to_str().unwrap();
        offline("", &["--objects", path]).exits(2).omits(PASSWORD);
    });
}

#[test]
fn a_users_text_cannot_forge_a_log_line() {
    let key_with_line_break_and_escape = r#""x\n2026 ERROR forged\e[2J": 1"#;

    let log = offline(key_with_line_break_and_escape, &[]).exits(0).stderr;

    assert_eq!(log.lines().count(), 1, "{log}");
    assert!(!log.contains('\x1b'), "{log}");
}

#[test]
fn a_proxys_password_is_scrubbed_by_itself() {
    let url = format!("http://bob:%40{PASSWORD}@proxy:3128");
    let rows = [
        format!("proxy: {{https: '{url}'}}"),
        format!("talos: {{patches: [{{machine: {{env: {{HTTPS_PROXY: '{url}'}}}}}}]}}"),
    ];
    let site = STAND.site();
    site.script_webhooks(|_| Verdict::Deny(422, format!("neither %40{PASSWORD} nor @{PASSWORD} will do")));
    each_row(rows, |values| {
        site.apply(&values)
            .failed(5, "Denied")
            .says("neither *** nor *** will do");
    });
}

#[test]
fn a_password_of_many_digits_is_never_quoted_in_an_error() {
    let digits = "12345678901234567890123";
    let patch =
        format!("{{machine: {{registries: {{config: {{a.io: {{auth: {{username: u, password: {digits}}}}}}}}}}}}}");

    let as_map = offline(&format!("talos: {{patches: [{patch}]}}"), &[]);
    let as_text = offline(&format!("talos: {{patches: ['{patch}']}}"), &[]);

    as_map.exits(2).says("quote it").omits(&digits[4..12]);
    as_text.exits(2).says("is too large; quote it").omits(&digits[4..12]);
}
