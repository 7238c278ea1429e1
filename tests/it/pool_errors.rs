//! How the command reports a bad pool file. `src/pool` tests each mistake.

use crate::harness::*;

#[test]
fn each_error_is_a_line_of_the_log_and_no_render_is_printed() {
    let rows = [
        ("cluster: Demo", 1),
        ("cluster: Demo\nversion: latest", 2),
        ("talos: {patches: [{cluster: {etcd: {image: a}}}]}", 1),
    ];
    each_row(rows, |(values, count)| {
        let refused = offline(values, &[]).exits(2);
        assert_eq!(refused.stderr.matches("ERROR").count(), count, "{}", refused.stderr);
        assert_eq!(refused.stdout, "");
    });
}

#[test]
fn each_warning_is_logged_once_whichever_step_finds_it() {
    let rows = [
        ("", 0),
        ("brandNewChartKey: 1", 1),
        ("{substrate: kubevirt, network: {apiserverAddress: 10.243.7.7}}", 1),
        (
            "talos: {patches: [{machine: {network: {nameservers: [192.0.2.53]}}}]}",
            1,
        ),
    ];
    each_row(rows, |(values, count)| {
        let log = offline(values, &[]).exits(0).stderr;
        assert_eq!(log.matches("WARN").count(), count, "{log}");
        assert_eq!(log.lines().count(), count, "{log}");
    });
}

#[test]
fn files_past_the_limits_are_refused() {
    let long = "# padding\n".repeat(500_000);
    offline(&long, &[]).exits(2).says("limit of 4 MiB");

    let endless_objects = offline("", &["--objects", "/dev/zero"]);
    endless_objects.exits(2).says("limit of 32 MiB");
}

#[test]
fn all_errors_come_at_once_with_file_and_line() {
    let a_yaml = "\
cluster: demo
verison: v1.35
resources:
  cpu: 2
cluster: demo
";
    let b_yaml = "\
# comment
network:
  nameservers:
    - 192.0.2.1
    - dns
";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.yaml"), a_yaml).unwrap();
    std::fs::write(folder.path().join("b.yaml"), b_yaml).unwrap();
    let mut command = binary();
    command.args(["apply", "-f", "a.yaml", "-f", "b.yaml", "--pool", "md0", "-o", "json"]);
    command.current_dir(&folder);

    let report = run(&mut command).failed(2, "InvalidPool").json();

    let errors: Vec<&str> = report["message"].text().lines().collect();
    let expected = [
        "a.yaml:5: cluster: duplicate key, first set at a.yaml:1; keep one of them",
        "a.yaml:2: verison: unknown key; did you mean version?",
        "b.yaml:5: network.nameservers[1]: \"dns\" is not a host's IP address; \
         write it like 10.0.0.53 or fd00::53, without a port",
        "a.yaml:3: resources: needs both cpu and memory, or neither",
    ];
    assert_eq!(errors, expected);
}

#[test]
fn a_render_too_large_for_the_apiserver_writes_nothing() {
    let site = STAND.site();
    let long_host = "x".repeat(1_100_000);
    let values = format!("talos: {{registryMirrors: {{a.io: {{endpoints: [https://{long_host}]}}}}}}");

    let refused = site.assert_no_writes(|| site.apply(&values));

    refused.failed(2, "InvalidPool").says("the rendered template has");
}
