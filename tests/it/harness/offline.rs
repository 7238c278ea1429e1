//! Renders from the fixtures, with no cluster.

use std::sync::LazyLock;

use super::*;

/// What the minimal pool renders to, for the many tests that compare with it.
pub static DEFAULT_TEMPLATE: LazyLock<Value> = LazyLock::new(|| rendered(""));

/// Runs `render --objects` on the fixtures, with `values` over a minimal pool.
pub fn offline_unchecked(values: &str, args: &[&str]) -> Finished {
    let pool_file = scratch(values);
    let mut command = binary();
    command.arg("render");
    command.arg("-f").arg(project("examples/minimal.yaml"));
    command.arg("-f").arg(pool_file.path());
    command.arg("--objects").arg(project("tests/fixtures/objects.yaml"));
    command.arg("--objects").arg(project("tests/fixtures/cluster.yaml"));
    command.args(args);
    run(&mut command)
}

/// As [`offline_unchecked`], and talosctl validates what comes out.
pub fn offline(values: &str, args: &[&str]) -> Finished {
    let finished = offline_unchecked(values, args);
    if finished.code == Some(0) {
        let first_document = finished.stdout.split("\n---\n").next().unwrap();
        let printed = parse(first_document);
        if printed["kind"] == KIND {
            validate(data_of(&printed));
        } else {
            validate(&finished.stdout);
        }
    }
    finished
}

/// The template that `values` render to. Panics if they are refused.
#[track_caller]
pub fn rendered(values: &str) -> Value {
    offline(values, &["-o", "json"]).exits(0).json()
}

/// The `machine` section of the config that `values` render to.
#[track_caller]
pub fn machine(values: &str) -> Value {
    let template = rendered(values);
    parse(data_of(&template))["machine"].take()
}
