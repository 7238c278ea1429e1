//! The guides, each followed from top to bottom. Between blocks, a test plays the controllers.

mod reader;

use reader::Reader;

use crate::chart::swapped::{Shape, Swapped};
use crate::check::put_machine;
use crate::harness::*;

/// A healthy cluster whose name and address are the same in every run. No test is given so low an address.
fn cluster_in(namespace: &str, address: &str) -> Site<'static> {
    let site = STAND.named_site(namespace);
    site.install_parent(RELEASE);
    site.delete("Service", RELEASE);
    site.put_service(RELEASE, json!({"clusterIP": address}));
    site.make_healthy();
    site
}

#[test]
#[ignore = "slow: runs helm"]
fn swap_it_into_cozystack() {
    let swapped = Swapped::on(cluster_in("tenant-acme", "10.96.0.21"), Shape::Nodes);
    let site = &swapped.site;
    swapped.install_without_agent(&json!({}));
    let theirs = site.shell_template(|_| {});
    let mut reader = Reader::open("cozystack.md", site);

    reader.follow(0);
    swapped.roll_out(&json!({}));
    // The stand-in for Cozystack's chart has no infrastructure.
    site.put("KubevirtMachineTemplate", TEMPLATE, json!({}));
    let machine = site.machine_spec(KIND, TEMPLATE);
    site.patch(
        "MachineDeployment",
        TEMPLATE,
        json!({"spec": {"template": {"spec": machine}}}),
    );
    reader.follow(0);

    assert_eq!(site.uid(), theirs["metadata"]["uid"]);
    reader.finish();
}

#[test]
#[ignore = "slow: runs helm"]
fn use_it_with_plain_kamaji() {
    let site = NEXT_STAND.named_site("tenants");
    let group = "infrastructure.cluster.x-k8s.io";
    NEXT_STAND.install(&[stand::crds::schemaless(group, "ExampleMachineTemplate", &["v1alpha1"])]);
    site.admin.apply(&json!({
        "apiVersion": format!("{group}/v1alpha1"),
        "kind": "ExampleMachineTemplate",
        "metadata": {"name": "prod-workers", "namespace": "tenants"},
    }));
    for (file, text) in ["values.yaml", "cluster.yaml"]
        .iter()
        .zip(blocks_in("kamaji.md", "yaml"))
    {
        site.write(file, &text);
    }
    let mut reader = Reader::open("kamaji.md", &site);

    reader.follow(0);
    reader.follow(0);
    play_kamaji_for_example(&site, &NEXT_STAND.server);
    site.report_control_plane("prod", "v1.35.6");
    // In place of the chart's Pod, which would also serve the pools of other tests.
    set_labels(&site, "prod-workers", json!({"guide": ""}));
    let flags = "-A --selector guide -n talos-reconcile --secret fleet-talos-reconcile-agent";
    let agent = FleetAgent::with_kubeconfig(&site, flags, "kubeconfig");

    eventually("a whole pass", || {
        agent.gauge("last_success_timestamp_seconds", "prod-workers") > Some(0)
    });
    for name in ["prod-workers-a", "prod-workers-b"] {
        let labels = json!({"cluster.x-k8s.io/deployment-name": "prod-workers"});
        let spec = site.machine_spec("TalosConfig", name);
        site.put("Machine", name, json!({"metadata": {"labels": labels}, "spec": spec}));
        site.set_status("Machine", name, json!({"phase": "Running", "nodeRef": {"name": name}}));
        site.put(
            "TalosConfig",
            name,
            site.object(KIND, "prod-workers")["spec"]["template"].take(),
        );
    }
    reader.follow(0);
    reader.follow(0);

    assert_eq!(
        parse(&read(site.folder.join("worker.yaml")))["machine"]["type"],
        "worker"
    );
    reader.finish();

    std::fs::remove_dir_all(site.folder.join("bin")).unwrap();
    Reader::open("fleet.md", &site).follow(0);
    eventually("the pool's own settings", || {
        config_of(&site, "prod-workers").contains("tier: web")
    });
}

#[test]
#[ignore = "slow: runs kubectl"]
fn upgrade_a_pool() {
    let site = cluster_in("tenant-shop", "10.96.0.22");
    site.ask_control_plane_for("v1.34.9");
    site.put_deployment(TEMPLATE);
    site.set_deployment_version("v1.34.9");
    site.write("pool.yaml", "cluster: demo\npool: md0\n");
    run_without_file(&site, &format!("apply -f {}/pool.yaml", site.folder.display())).exits(0);
    let mut reader = Reader::open("upgrade-a-pool.md", &site);

    for _ in 0..3 {
        reader.follow(0);
    }

    assert!(site.rollout_trigger().is_string());
    site.check("").exits(0).says("warnings: 0");
    reader.finish();
}

#[test]
#[ignore = "slow: runs kubectl"]
fn rotate_a_credential() {
    let site = cluster_in("tenant-bank", "10.96.0.23");
    site.delete("Secret", TRUSTD);
    site.write("pool.yaml", "cluster: demo\npool: md0\nbootstrap: {pki: true}\n");
    site.apply("bootstrap: {pki: true}").did("created");
    let trusted = || decode(&site.config()["machine"]["ca"]["crt"]);
    let saved = |name: &str| read(site.folder.join(name));
    site.put_deployment(TEMPLATE);
    let mut reader = Reader::open("rotation.md", &site);

    reader.follow(0);
    for bundle in [&["old.crt", "new.crt"][..], &["old.crt", "new.crt"], &["new.crt"]] {
        let before = site.pod_annotations();
        reader.follow(0);
        assert_eq!(trusted(), bundle.iter().map(|name| saved(name)).collect::<String>());
        assert_ne!(site.pod_annotations(), before);
    }
    for _ in 0..4 {
        reader.follow(0);
    }

    assert_ne!(site.config()["machine"]["token"], TOKENS[0].1);
    assert_ne!(site.config()["cluster"]["token"], TOKENS[1].1);
    assert!(saved("talosconfig").contains("crt:"));
    reader.finish();
}

#[test]
#[ignore = "slow: runs the garbage collector"]
fn move_or_restore_a_cluster() {
    let site = COLLECTED_STAND.stand.site();
    site.delete_talos_pki();
    site.write("pool.yaml", "cluster: demo\npool: md0\nbootstrap: {pki: true}\n");
    site.apply("bootstrap: {pki: true}").did("created");
    let before = site.config();
    let mut reader = Reader::open("moving.md", &site);

    reader.follow(0);
    site.delete(CONTROL_PLANE, RELEASE);
    site.delete("Cluster", RELEASE);
    eventually("the garbage collector", || {
        site.list("Secret").len() == 1 && site.list(KIND).is_empty()
    });
    reader.follow(0);
    let network = json!({"pods": {"cidrBlocks": ["10.243.0.0/16"]}, "services": {"cidrBlocks": ["10.95.0.0/16"]}});
    site.put("Cluster", RELEASE, json!({"spec": {"clusterNetwork": network}}));
    site.put_control_plane(RELEASE);
    reader.follow(0);

    assert_eq!(site.config(), before);
    let owner = site.object("Secret", TALOS_CA)["metadata"]["ownerReferences"][0].take();
    assert_eq!(owner["uid"], site.uid_of("Cluster", RELEASE));
    reader.finish();
}

#[test]
#[ignore = "slow: runs kubectl"]
fn find_out_why_a_pool_does_not_grow() {
    let site = cluster_in("tenant-blog", "10.96.0.24");
    // Nothing listens at this loopback address.
    site.set_cert_sans(&["127.0.0.9"]);
    let pools = [
        ("md0", ""),
        ("gpu", ""),
        ("edge", "substrate: kubevirt\nnetwork: {apiserverAddress: 127.0.0.9}"),
    ];
    for (pool, values) in pools {
        let name = format!("{RELEASE}-{pool}");
        site.apply(&format!("pool: {pool}\n{values}")).did("created");
        site.put_machine_group("MachineDeployment", &name, &name);
        put_pool_file(&site, pool, values);
    }
    put_machine(&site, "md0-x7k2p", TEMPLATE);
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": 1}}));
    site.delete("Service", RELEASE);
    site.put_service(RELEASE, json!({"clusterIP": "10.96.0.25"}));
    let mut reader = Reader::open("troubleshooting.md", &site);

    for code in [1, 1, 1, 0] {
        reader.follow(code);
    }

    reader.finish();
}

#[test]
fn the_readmes_sample_is_the_guides() {
    let sample = &blocks_in("../README.md", "text")[0];

    assert!(blocks_in("troubleshooting.md", "console")[0].ends_with(sample));
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let link = regex_lite::Regex::new(r"\]\((?<file>[^):#]*)(?:#(?<anchor>[^)]*))?\)").unwrap();
    let mut pages = paths_in(project("docs"));
    pages.extend(["README.md", "CONTRIBUTING.md", "SECURITY.md", "tests/README.md"].map(project));

    each_row(pages, |page| {
        for found in link.captures_iter(&read(&page)) {
            let target = match &found["file"] {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            assert!(target.exists(), "{}", &found[0]);
            if let Some(anchor) = found.name("anchor") {
                let text = read(target)
                    .to_lowercase()
                    .replace(['`', '.', '\''], "")
                    .replace(' ', "-");
                assert!(text.contains(&format!("#-{}\n", anchor.as_str())), "{}", &found[0]);
            }
        }
    });
}
