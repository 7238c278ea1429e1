//! `talosconfig`. The lane has a real worker accept the file.

use std::os::unix::fs::PermissionsExt;

use x509_parser::pem::parse_x509_pem;

use crate::check::{healthy_site, put_machine_with};
use crate::harness::*;

fn issue(site: &Site, file: &str, flags: &str) -> Finished {
    let path = site.folder.join(file);
    run_without_file(
        site,
        &format!("talosconfig {TEMPLATE} --output-file {} {flags}", path.display()),
    )
}

/// The role in the file's certificate, and for how many minutes that is good from now.
fn role_and_minutes(site: &Site, file: &str) -> (String, i64) {
    let config = parse(&read(site.folder.join(file)));
    let (_, pem) = parse_x509_pem(decode(&config["contexts"][TEMPLATE]["crt"]).as_bytes()).unwrap();
    let certificate = pem.parse_x509().unwrap();
    let role = certificate
        .subject()
        .iter_organization()
        .next()
        .unwrap()
        .as_str()
        .unwrap();
    let validity = certificate.validity();
    // It begins five minutes early, for a worker whose clock is behind.
    let minutes = (validity.not_after - validity.not_before).unwrap().whole_minutes() - 5;
    (role.to_owned(), minutes)
}

#[test]
fn it_writes_a_private_file_for_a_reader_with_the_pools_machines() {
    let site = healthy_site();
    let addresses = json!([
        {"type": "Hostname", "address": "a"},
        {"type": "ExternalIP", "address": "198.51.100.4"},
        {"type": "InternalIP", "address": "192.0.2.4"},
    ]);
    put_machine_with(&site, "a", TEMPLATE, json!({"addresses": addresses}));
    put_machine_with(&site, "b", TEMPLATE, json!({"addresses": [addresses[1]]}));
    put_machine_with(&site, "c", "another-pool", json!({"addresses": addresses}));

    let issued = site.assert_no_writes_or_events(|| issue(&site, "config", "").exits(0));

    let path = site.folder.join("config");
    let login = parse(&read(&path))["contexts"][TEMPLATE].take();
    let key = decode(&login["key"]);
    issued
        .says("-e 192.0.2.4 -n 192.0.2.4")
        .omits(login["key"].text())
        .omits(key.lines().nth(1).unwrap());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(login["endpoints"], json!(["192.0.2.4", "198.51.100.4"]));
    assert_eq!(decode(&login["ca"]), site.talos_ca.certificate);
    assert_eq!(role_and_minutes(&site, "config"), ("os:reader".to_owned(), 8 * 60));
    let mut talosctl = programs::command("talosctl");
    run(talosctl.args(["config", "info", "--talosconfig"]).arg(path))
        .exits(0)
        .says("os:reader");
}

#[test]
fn flags_choose_the_role_and_the_lifetime() {
    let site = healthy_site();

    issue(&site, "config", "--roles os:admin,os:reader --ttl 15m").exits(0);

    assert_eq!(role_and_minutes(&site, "config"), ("os:admin".to_owned(), 15));
    issue(&site, "other", "--roles os:root").exits(2).says("os:operator");
    issue(&site, "other", "--ttl 0s").exits(2);
}

#[test]
fn it_overwrites_nothing_and_needs_the_cas_key() {
    let site = healthy_site();
    let taken = site.write("taken", "mine");
    std::os::unix::fs::symlink(site.folder.join("behind"), site.folder.join("link")).unwrap();

    issue(&site, "taken", "").exits(2).says("name a new file");
    issue(&site, "link", "").exits(2);
    site.put_secret(TALOS_CA, &[("tls.crt", &site.talos_ca.certificate)]);
    issue(&site, "behind", "").exits(5).says("has no key in tls.key");

    assert_eq!(read(taken), "mine");
    assert!(!site.folder.join("behind").exists());
}
