//! What `render` prints, from files and from a cluster. `src/pool/render` tests each key.

mod sizes;

use std::path::PathBuf;

use crate::harness::*;

#[test]
#[ignore = "needs the shell Job's renders in $TALOS_RECONCILE_SHARED/parity"]
fn every_parity_case_matches_the_shell_job() {
    let mut cases = paths_in(shared("parity"));
    cases.retain(|path| path.is_dir());
    assert!(cases.len() >= 10);

    each_row(cases, |case| {
        let expected: Value = serde_json::from_str(&read(case.join("expected.json"))).unwrap();
        let mut command = binary();
        command.args(["render", "--pool", "md0", "-n", "tenant-demo", "-o", "json"]);
        command.arg("-f").arg(case.join("pool.yaml"));
        command.arg("--objects").arg(shared("parity/objects.yaml"));

        let template = run(&mut command).exits(0).json();

        validate(data_of(&template));
        let mut spec = template["spec"]["template"]["spec"].clone();
        spec["data"] = parse(data_of(&template));
        assert_eq!(spec, expected);
    });
}

/// If this fails, upgrading the agent would replace users' templates.
#[test]
fn the_default_render_never_changes() {
    let released = fixture("default-machineconfig.yaml");

    let config = offline("", &["-o", "machineconfig"]).exits(0).stdout;
    let template = parse(&offline("", &[]).stdout);

    assert_eq!(config, released);
    assert_eq!(data_of(&template), released);
    validate(&released);
}

/// Saves what `kubectl get <what> -o <format>` prints, under this name in the site's folder.
fn save_from_kubectl(site: &Site, file_name: &str, what: &str, format: &str) -> PathBuf {
    let mut kubectl = programs::command("kubectl");
    kubectl.arg("get").args(what.split(' ')).args(["-o", format]);
    kubectl.env("KUBECONFIG", site.folder.join("kubeconfig"));
    kubectl.env("HOME", &site.folder);
    site.write(file_name, &run(&mut kubectl).exits(0).stdout)
}

#[test]
fn a_live_render_equals_one_from_kubectls_output() {
    let site = STAND.site();
    let kinds = "service,secret,kamajicontrolplane,clusters.cluster.x-k8s.io,virtualmachineclusterinstancetype";
    let live = site.render("", "").exits(0);

    each_row(["yaml", "json"], |format| {
        let parent = save_from_kubectl(&site, "parent", kinds, format);
        let dns = save_from_kubectl(&site, "dns", "service kube-dns -n kube-system", format);
        let mut render = site.agent("render", "");
        render.command.arg("--objects").arg(parent);
        render.command.arg("--objects").arg(dns);
        render.command.env_remove("KUBECONFIG");

        let from_files = render.start().finish().exits(0);

        assert_eq!(from_files.stdout, live.stdout);
    });
    site.assert_untouched();
}
