//! A bad object or a failing list costs only its own rows, and is named.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{put_pool, run_with};
use crate::check::healthy_site;
use crate::harness::*;

fn packed(release: &str) -> String {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(release.as_bytes()).unwrap();
    BASE64_STANDARD.encode(gzip.finish().unwrap())
}

fn release_with(values: &str) -> String {
    packed(&format!(r#"{{"version": 1, "chart": {{}}, "config": {values}}}"#))
}

/// Makes a deployment part of a release of the same name, which is stored as Helm would.
fn put_release(site: &Site, name: &str, packed: &str) {
    let labels = json!({"owner": "helm", "name": name, "status": "deployed", "version": "1"});
    let secret = json!({"metadata": {"labels": labels}, "data": {"release": encode(packed)}});
    site.put("Secret", &format!("sh.helm.release.v1.{name}.v1"), secret);
    let annotations = json!({"meta.helm.sh/release-name": name});
    site.patch(
        "MachineDeployment",
        name,
        json!({"metadata": {"annotations": annotations}}),
    );
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_release_that_cannot_be_read_is_named_and_its_template_is_not_called_current() {
    let site = healthy_site();
    let zeros = |count: usize| release_with(&format!(r#"{{"a": [{}0]}}"#, "0,".repeat(count)));
    let rows = [
        ("cannot be unpacked", encode("no gzip")),
        ("cannot be unpacked", packed("no JSON")),
        ("has more than 1 MiB of values", zeros(7_500_000)),
        ("unpacks to more than 16 MiB", zeros(9_000_000)),
    ];

    each_row(rows, |(words, release)| {
        put_release(&site, TEMPLATE, &release);

        let row = run_without_file(&site, "status -o json").json()["pools"][0].take();

        assert_eq!(row["template"], "unknown", "{row}");
        assert!(
            row["cause"].text().ends_with(&format!("{TEMPLATE}.v1 {words}")),
            "{row}"
        );
    });
}

#[test]
#[ignore = "slow: makes many objects"]
fn many_releases_are_one_list_which_starts_again_if_it_expires() {
    let site = healthy_site();
    for number in 0..45 {
        let name = format!("{RELEASE}-md{number}");
        site.put_machine_group("MachineDeployment", &name, &name);
        put_release(&site, &name, &release_with(r#"{"cluster": "demo"}"#));
    }
    let proxy = Proxy::start(&STAND.server, |call| {
        if call.path.contains("continue=") {
            Fault::Status(410)
        } else {
            Fault::None
        }
    });

    let report = run_with(&site, proxy.url(), &site.token, "status -o json").json();

    let rows = report["pools"].items();
    assert_eq!(rows.len(), 45);
    assert!(
        rows.iter().all(|row| row["poolFile"].text().contains("Helm release")),
        "{report}"
    );
    let lists = proxy
        .calls()
        .into_iter()
        .filter(|call| call.path.contains("owner%3Dhelm"));
    let statuses: Vec<u16> = lists.filter_map(|call| call.status).collect();
    assert_eq!(statuses, [200, 410, 200]);
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn a_failing_list_of_machines_is_blamed_and_nothing_else() {
    let site = healthy_site();
    put_pool(&site, "md0", "");

    each_row([Fault::Status(500), Fault::Hang], |fault| {
        let proxy = Proxy::start(&STAND.server, move |call| {
            if call.path.contains("/machines?") {
                fault
            } else {
                Fault::None
            }
        });
        let run = |words: &str| {
            run_with(
                &site,
                proxy.url(),
                &site.token,
                &format!("{words} --timeout 6s -o json"),
            )
        };

        let row = run("status").exits(1).json()["pools"][0].take();
        let report = run(&format!("check {TEMPLATE}")).exits(1).json();

        assert_eq!(row["canScale"], Value::Null, "{row}");
        assert!(row["cause"].text().starts_with("cannot list machines"), "{row}");
        assert_eq!(report["leading"]["check"], "machines", "{report}");
        assert_eq!(report["faults"], 1, "{report}");
    });
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn secrets_that_never_come_are_awaited_once_and_not_for_each_cluster() {
    let site = healthy_site();
    put_pool(&site, "md0", "");
    put_pool(&site, "md1", "sources: {talosCaSecret: of-md1}");
    let proxy = Proxy::start(&STAND.server, |call| {
        if call.path.contains("/secrets/") {
            Fault::Hang
        } else {
            Fault::None
        }
    });

    let report = run_with(&site, proxy.url(), &site.token, "status --timeout 6s -o json")
        .exits(1)
        .json();

    assert_eq!(report["pools"].items().len(), 2);
    assert!(!proxy.calls().iter().any(|call| call.path.ends_with("/of-md1")));
}

/// 23 kB, which would be hundreds of megabytes with a CA in the place of each placeholder.
fn file_that_multiplies_a_placeholder() -> String {
    let text = "${K8S_CA_B64}".repeat(100);
    let aliases = "*a, ".repeat(1500);
    format!(
        "version: v1.35.6\nmachineConfig: |\n  machine:\n    type: worker\n    certSANs: [&a '{text}', {aliases}]\n"
    )
}

#[test]
#[ignore = "slow: parses megabytes"]
fn a_file_that_would_fill_the_memory_is_refused_and_costs_only_its_own_row() {
    let site = healthy_site();
    put_pool(&site, "md0", "");
    site.apply("pool: md1").did("created");
    put_pool(&site, "md1", &file_that_multiplies_a_placeholder());
    // The chart's limit, in KiB.
    let limited = format!(
        "ulimit -d 262144; exec {} status -o json",
        env!("CARGO_BIN_EXE_talos-reconcile")
    );
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", &limited])
        .env("KUBECONFIG", site.folder.join("kubeconfig"));

    let report = run(&mut shell).says("once it is filled in").json();

    assert_eq!(report["pools"][1]["canScale"], true, "{report}");
}
