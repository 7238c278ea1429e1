//! `apply --dry-run`.

use std::process::{Command, Stdio};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::harness::*;

/// Asserts that a dry run stores nothing, and that the real run then does just what it said.
#[track_caller]
fn assert_predicts(site: &Site, action: &str, exit_code: i32) {
    let dry_run = site.agent("apply --dry-run --exit-code", "").json();
    let predicted = site.assert_no_writes_or_events(|| dry_run.run().exits(exit_code).json());
    assert_eq!(predicted["action"], action);
    assert_eq!(predicted["dryRun"], true);
    assert_eq!(predicted["serverChecked"], true);

    let done = site.apply("").did(action).json();
    assert_eq!(done["changes"], predicted["changes"]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn it_predicts_each_action_and_stores_nothing() {
    let site = STAND.site();
    assert_predicts(&site, "created", 3);
    assert_predicts(&site, "unchanged", 0);

    site.patch(KIND, TEMPLATE, json!({"metadata": {"labels": null}}));
    assert_predicts(&site, "configured", 3);

    site.move_address();
    assert_predicts(&site, "replaced", 3);
}

#[test]
fn a_create_shows_the_whole_config() {
    let site = STAND.site();

    let preview = site.dry_run("").run().exits(0);

    insta::assert_snapshot!("create", stable_stdout(&site, &preview, None));
}

#[test]
fn a_replace_shows_what_changes_in_the_config_and_the_cert_sans() {
    let site = STAND.site();
    site.apply(ALL_SANS).did("created");
    let old_address = site.address();
    site.move_address();

    let preview = site.dry_run(&format!("{CHANGED}\n{ALL_SANS}")).run().exits(0);

    insta::assert_snapshot!("replace", stable_stdout(&site, &preview, Some(&old_address)));
}

#[test]
fn an_adoption_shows_no_change_to_the_config() {
    let site = STAND.site();
    site.shell_template(|_| {});

    let preview = site.dry_run("").run().exits(0);

    insta::assert_snapshot!("adoption", stable_stdout(&site, &preview, None));
    preview.says("Running workers are not affected").omits("disk");
}

#[test]
fn the_diff_is_of_the_parsed_config_and_the_cert_sans() {
    let site = STAND.site();
    site.shell_template(|_| {});

    let preview = site.dry_run(&format!("{CHANGED}\n{ALL_SANS}")).run().exits(0);

    let text = preview.says("Running workers keep their config").omits("\x1b").stdout;
    let is_changed_setting = |line: &&str| line.starts_with("- ") || line.starts_with("+ ");
    let changed: Vec<&str> = text.lines().filter(is_changed_setting).collect();
    assert_eq!(changed, ["-      disk: /dev/vda", "+      disk: /dev/sdb"]);
    assert!(text.contains(&format!("\n+- {}\n", site.host())), "{text}");
}

#[test]
fn secrets_are_masked_by_path_and_a_changed_one_shows() {
    let site = STAND.site();
    site.shell_template(|template| {
        let mut config = parse(data_of(template));
        let login = json!({"username": "bob", "password": "zq7"});
        config["machine"]["token"] = "older-token".into();
        config["machine"]["registries"]["config"]["r.example.com"]["auth"] = login;

        let spec = &mut template["spec"]["template"]["spec"];
        spec["data"] = config.to_string().into();
        spec["strategicPatches"] = json!([
            "machine: {files: [{content: file-content}], env: {KEY: env-value}}",
            "not: [yaml, broken-secret",
        ]);
    });
    let values = format!("proxy: {{http: 'http://u:{PASSWORD}@proxy:3128'}}");

    let mut preview = site.dry_run(&values).run().exits(0);

    for secret in ["older-token", "zq7", "file-content", "env-value", "broken-secret"] {
        preview = preview.omits(secret);
    }
    let text = preview.stdout;
    let is_changed_token = |line: &&str| line.contains("token: ") && !line.starts_with(' ');
    let changed_tokens: Vec<&str> = text.lines().filter(is_changed_token).collect();
    let [removed, added] = changed_tokens[..] else {
        panic!("not exactly one changed token in {text}");
    };
    assert_ne!(removed[1..], added[1..], "the two masks must differ");
    assert!(text.contains("password: <secret"), "{text}");
    assert!(text.contains("@proxy:3128"), "{text}");
}

#[test]
fn a_ca_shows_as_subject_fingerprint_and_expiry() {
    let site = STAND.site();
    let pem = &site.talos_ca.certificate;
    let der = CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
    let description = format!("CN=talos, sha256 {}, expires 20", stand::download::sha256(&der));

    site.dry_run("").run().exits(0).says(&description).omits(&encode(pem));

    // The same certificate in another spelling changes the config, so that shows too.
    site.apply("").did("created");
    site.put_secret(TALOS_CA, &[("tls.crt", &format!("{pem}\n"))]);
    site.dry_run("").run().says("+      crt: ");
}

#[test]
fn read_only_credentials_still_get_the_diff() {
    let site = STAND.site();
    site.reader_account("reader", "");

    let of_create = site.dry_run("").by_account("reader").json().run();
    assert_eq!(of_create.did("created").json()["serverChecked"], false);

    site.apply("").did("created");
    let of_replace = site.dry_run(CHANGED).by_account("reader").run().exits(0);
    of_replace
        .says("+      disk: /dev/sdb")
        .says("replaced (dry run, not checked by the server)");
}

#[test]
fn it_waits_only_when_given_a_timeout() {
    let site = STAND.site();
    site.delete("Service", RELEASE);

    site.dry_run("").run().exits(4).omits("waiting");

    let mut agent = site.dry_run("").args("--timeout 90s").json().start();
    agent.await_log("waiting");
    site.put_service(RELEASE, json!({}));
    agent.finish().did("created");
    site.assert_untouched();
}

/// A command that runs the program and arguments of `command` on a pseudo-terminal.
fn on_a_terminal(command: &Command) -> Command {
    let mut line = format!("'{}'", command.get_program().display());
    for argument in command.get_args() {
        line += &format!(" '{}'", argument.display());
    }
    let mut script = Command::new("script");
    script.args(["-qec", &line, "/dev/null"]).stdin(Stdio::null());
    script
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let site = STAND.site();

    each_row([("", true), ("1", false)], |(no_color, is_coloured)| {
        let mut command = on_a_terminal(&site.dry_run("").command);
        command.env("KUBECONFIG", site.folder.join("kubeconfig"));
        command.env("NO_COLOR", no_color);

        let preview = run(&mut command).exits(0).says("would create");

        assert_eq!(preview.stdout.contains("\x1b[32m+"), is_coloured);
    });
}
