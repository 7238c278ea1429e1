//! No secret in any output. The harness also searches every other test's output.

use crate::harness::*;

const OLD_TOKEN: &str = "0ldt0k.en0from0last0yea";

#[test]
fn a_server_that_quotes_the_object_leaks_nothing() {
    let quotes: [fn(&Value, &Value) -> String; 5] = [
        |new, old| format!("refused {new} over {old}"),
        |new, _| format!("refused {}", data_of(new)),
        |new, old| format!("refused {:?} and {:?}", data_of(old), data_of(new)),
        |new, old| {
            [new, old]
                .map(|template| {
                    parse(data_of(template))["machine"]["token"]
                        .as_str()
                        .unwrap()
                        .to_owned()
                })
                .join(" ")
        },
        |new, _| {
            format!(
                "refused {}",
                encode(parse(data_of(new))["cluster"]["secret"].as_str().unwrap())
            )
        },
    ];
    let site = STAND.site();
    site.shell_template(|template| {
        template["spec"]["template"]["spec"]["data"] = data_of(template).replace(TOKENS[0].1, OLD_TOKEN).into()
    });
    let log = site.folder.join("termination-log");
    for (index, quote) in quotes.into_iter().enumerate() {
        site.script_webhooks(move |review| Verdict::Deny(422, quote(&review.object, &review.old)));
        let flags = format!(
            "--termination-log {} --log-format {}",
            log.display(),
            ["text", "json"][index % 2]
        );
        site.agent("apply", "")
            .args(&flags)
            .json()
            .run()
            .failed(5, "Denied")
            .omits(OLD_TOKEN);
        let stored = Finished {
            code: None,
            stdout: json!(site.list("Event")).to_string(),
            stderr: std::fs::read_to_string(&log).unwrap(),
        };
        keeps_secrets(&site, stored).omits(OLD_TOKEN).says("denied the request");
    }
}

#[test]
fn the_libraries_that_log_bodies_stay_silent_at_any_level() {
    let site = STAND.site();
    site.delete("Service", RELEASE);
    let mut invocation = site.agent("apply --timeout 3s", "");
    invocation
        .command
        .env("RUST_LOG", "trace,kube_client=trace,kube_runtime=trace,hyper=trace");
    let log = invocation.run().exits(4).stderr;
    let is_ours = |line: &str| ["GET /", "POST /", "waiting"].iter().any(|word| line.contains(word));
    assert!(log.lines().all(is_ours), "{log}");
}

#[test]
fn a_broken_file_is_not_quoted() {
    let site = STAND.site();
    let kubeconfig = site.write("broken", &format!("users:\n- user: {{token: {PASSWORD}}}\n  name: [\n"));
    site.agent("apply", "")
        .args(&format!("--kubeconfig {}", kubeconfig.display()))
        .json()
        .run()
        .failed(2, "BadUsage");
    site.apply(&format!("proxy: {{http: 'http://u:{PASSWORD}@proxy'\nx: ["))
        .failed(2, "InvalidPool");
    site.apply(&format!(
        "proxy: {{http: 'u:{PASSWORD}@proxy', https: 'http://u:{PASSWORD}/#@proxy'}}"
    ))
    .failed(2, "InvalidPool");
    site.apply(&format!("talos: {{patches: [{{password: !{PASSWORD} }}]}}"))
        .failed(2, "InvalidPool")
        .says("quote it");
    for objects in [
        format!("kind: Secret\ndata: {{token: {PASSWORD}\nx: ["),
        format!("apiVersion: v1\nkind: Secret\nmetadata: {PASSWORD}"),
    ] {
        offline("", &["--objects", scratch(objects).path().to_str().unwrap()])
            .exits(2)
            .omits(PASSWORD);
    }
}

#[test]
fn a_users_text_cannot_forge_a_log_line() {
    let log = offline("\"x\\n2026 ERROR forged\\e[2J\": 1", &[]).exits(0).stderr;
    assert_eq!((log.lines().count(), log.contains('\x1b')), (1, false), "{log}");
}
