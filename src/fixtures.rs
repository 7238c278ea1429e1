//! A pool and its cluster for the tests that need no server.

use std::path::Path;

use jiff::Timestamp;

use crate::agent::gather::{ObjectFiles, Objects, Survey};
use crate::config::inputs::Inputs;
use crate::config::pool::{Overrides, Pool, Source};

/// A moment at which the fixtures' CAs are in date.
pub fn now() -> Timestamp {
    "2030-01-01T00:00:00Z".parse().unwrap()
}

/// The pool `md0` of the cluster `demo` in `tenant-demo`, unless `values` says otherwise.
pub fn pool(values: &str) -> Pool {
    let text = format!("cluster: demo\npool: md0\n---\n{values}");
    let sources = [Source::new("pool.yaml", Ok(text))];
    crate::config::load(&sources, &Overrides::default(), &|_| "tenant-demo".to_owned()).unwrap()
}

/// A whole parent cluster, without a template or a deployment.
pub fn objects(pool: &Pool) -> Objects {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/objects.yaml");
    ObjectFiles::read(&[path]).unwrap().select(&pool.targets())
}

/// The inputs in `objects`, which must all be there.
pub fn inputs(pool: &Pool, objects: &Objects) -> Inputs {
    let (inputs, _) = Survey::of(pool, objects, now()).into_inputs().unwrap();
    inputs
}

/// Fails the test with every row whose outcome is not the expected one.
#[track_caller]
pub fn assert_rows<T: PartialEq + std::fmt::Debug>(rows: impl IntoIterator<Item = (&'static str, T, T)>) {
    let mut failures = Vec::new();
    for (name, actual, expected) in rows {
        if actual != expected {
            failures.push(format!("{name}:\n  got      {actual:?}\n  expected {expected:?}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
