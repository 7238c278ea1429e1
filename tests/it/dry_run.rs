//! `apply --dry-run`.

use crate::harness::*;

fn dry_run(site: &Site, values: &str) -> Finished {
    site.agent("apply --dry-run", values).run()
}

#[test]
fn it_predicts_each_action_and_stores_nothing() {
    let site = STAND.site();
    let predict = |values: &str, action: &str, code: i32| {
        let before = site.writes();
        let report = site
            .agent("apply --dry-run --exit-code", values)
            .json()
            .run()
            .exits(code)
            .json();
        assert_eq!(site.writes(), before, "not even an Event");
        assert_eq!(
            (&report["action"], &report["dryRun"], &report["serverChecked"]),
            (&json!(action), &json!(true), &json!(true))
        );
        assert_eq!(site.apply(values).did(action).json()["changes"], report["changes"]);
    };
    predict("", "created", 3);
    predict("", "unchanged", 0);
    site.patch(KIND, TEMPLATE, json!({"metadata": {"labels": null}}));
    predict("", "configured", 3);
    site.move_address();
    predict("", "replaced", 3);
}

#[test]
fn the_diff_is_of_the_parsed_config_and_the_cert_sans() {
    let site = STAND.site();
    site.shell_template(|_| {});
    let text = dry_run(&site, CHANGED)
        .exits(0)
        .says("Running workers keep their config")
        .omits("\x1b")
        .stdout;
    let changed: Vec<&str> = text
        .lines()
        .filter(|line| line.starts_with("- ") || line.starts_with("+ "))
        .collect();
    assert_eq!(changed, ["-      disk: /dev/vda", "+      disk: /dev/sdb"]);
    assert!(text.contains(&format!("\n+- {}\n", site.host())), "{text}");
    dry_run(&site, "")
        .says("Running workers are not affected")
        .omits("disk");
}

#[test]
fn secrets_are_masked_by_path_and_a_changed_one_shows() {
    let site = STAND.site();
    site.shell_template(|template| {
        let mut config = parse(data_of(template));
        config["machine"]["token"] = "older-token".into();
        config["machine"]["registries"]["config"]["r.example.com"]["auth"] =
            json!({"username": "bob", "password": "zq7"});
        let spec = &mut template["spec"]["template"]["spec"];
        spec["data"] = config.to_string().into();
        spec["strategicPatches"] = json!([
            "machine: {files: [{content: file-content}], env: {KEY: env-value}}",
            "not: [yaml, broken-secret"
        ]);
    });
    let finished = dry_run(&site, &format!("proxy: {{http: 'http://u:{PASSWORD}@proxy:3128'}}")).exits(0);
    let text = ["older-token", "zq7", "file-content", "env-value", "broken-secret"]
        .iter()
        .fold(finished, |run, secret| run.omits(secret))
        .stdout;
    let tokens: Vec<&str> = text
        .lines()
        .filter(|line| line.contains("token: ") && !line.starts_with(' '))
        .collect();
    assert!(matches!(tokens[..], [old, new] if old[1..] != new[1..]), "{text}");
    assert!(
        text.contains("password: <secret") && text.contains("@proxy:3128"),
        "{text}"
    );
}

#[test]
fn a_ca_shows_as_subject_fingerprint_and_expiry() {
    let site = STAND.site();
    let der = rustls::pki_types::pem::PemObject::from_pem_slice(site.talos_ca.certificate.as_bytes());
    let der: rustls::pki_types::CertificateDer = der.unwrap();
    let described = format!("CN=talos, sha256 {}, expires 20", stand::download::sha256(&der));
    dry_run(&site, "")
        .exits(0)
        .says(&described)
        .omits(&encode(&site.talos_ca.certificate));
    site.apply("").did("created");
    site.put_secret(TALOS_CA, &[("tls.crt", &format!("{}\n", site.talos_ca.certificate))]);
    dry_run(&site, "").says("+      crt: ");
}

#[test]
fn read_only_credentials_still_get_the_diff() {
    let site = STAND.site();
    site.account("reader", "--check", "", |_| {});
    let preview = |values: &str| site.agent("apply --dry-run", values).by_account("reader");
    assert_eq!(preview("").json().run().did("created").json()["serverChecked"], false);
    site.apply("").did("created");
    preview(CHANGED)
        .run()
        .exits(0)
        .says("+      disk: /dev/sdb")
        .says("replaced (dry run, not checked by the server)");
}

#[test]
fn it_waits_only_when_given_a_timeout() {
    let site = STAND.site();
    site.delete("Service", RELEASE);
    dry_run(&site, "").exits(4).omits("waiting");
    let mut agent = site.agent("apply --dry-run --timeout 90s", "").json().start();
    agent.await_log("waiting");
    site.put_service(RELEASE, json!({}));
    agent.finish().did("created");
    assert_eq!(site.writes(), [""; 0]);
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let site = STAND.site();
    let command = site.agent("apply --dry-run", "").command;
    let words: Vec<String> = std::iter::once(command.get_program())
        .chain(command.get_args())
        .map(|word| format!("'{}'", word.display()))
        .collect();
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let mut terminal = std::process::Command::new("script");
        terminal
            .args(["-qec", &words.join(" "), "/dev/null"])
            .stdin(std::process::Stdio::null());
        let text = run(terminal
            .env("KUBECONFIG", site.folder.join("kubeconfig"))
            .env("NO_COLOR", no_color))
        .exits(0)
        .says("would create")
        .stdout;
        assert_eq!(text.contains("\x1b[32m+"), is_coloured);
    }
}
