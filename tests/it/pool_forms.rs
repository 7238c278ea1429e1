//! How the command is given a pool. `src/pool` tests the ways of writing one.

use crate::harness::*;

/// The pool in its plainest form.
const CLEAN: &str = "\
cluster: demo
version: v1.34
talos:
  registryMirrors:
    a.io: {endpoints: [https://é.test]}
    b.io: {endpoints: [https://é.test]}
";

#[test]
fn a_dash_is_stdin() {
    let pool_file = scratch(CLEAN);
    let mut command = binary();
    command.args(["render", "--pool", "md0", "-f", "-"]);
    command.arg("--objects").arg(project("tests/fixtures/objects.yaml"));
    command.arg("--objects").arg(project("tests/fixtures/cluster.yaml"));
    command.stdin(pool_file.reopen().unwrap());

    let from_stdin = run(&mut command).exits(0);

    assert_eq!(from_stdin.stdout, offline(CLEAN, &[]).stdout);
}

#[test]
fn flags_win_over_the_file() {
    let elsewhere = "kind: KubernetesNodes\nmetadata: {name: other-md1, namespace: other}\nspec: {cluster: other}";
    let flags = ["--cluster", "demo", "--pool", "md0", "-n", "tenant-demo"];

    offline(elsewhere, &[])
        .exits(4)
        .says("in the objects files: Service other/kubernetes-other does not exist");
    assert_eq!(offline(elsewhere, &flags).exits(0).stdout, offline("", &[]).stdout);
}

#[test]
fn a_second_file_adds_to_the_first() {
    assert_eq!(machine("installDisk: /dev/sdb")["install"]["disk"], "/dev/sdb");
}
