//! Runs a test on each row of a table, and names every row that fails.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `test` on one row after another, and carries on past a row that fails.
#[track_caller]
pub fn each_row<Row: Debug>(rows: impl IntoIterator<Item = Row>, mut test: impl FnMut(Row)) {
    let mut failed = Vec::new();
    for row in rows {
        let name = name_of(&row);
        if catch_unwind(AssertUnwindSafe(|| test(row))).is_err() {
            failed.push(name);
        }
    }
    assert_none_failed(&failed);
}

/// Runs `test` on all rows at the same time, for rows that spend their time waiting.
#[track_caller]
pub fn each_row_at_once<Row: Debug + Send>(rows: impl IntoIterator<Item = Row>, test: impl Fn(Row) + Sync) {
    let mut failed = Vec::new();
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for row in rows {
            threads.push((name_of(&row), scope.spawn(|| test(row))));
        }
        for (name, thread) in threads {
            if thread.join().is_err() {
                failed.push(name);
            }
        }
    });
    assert_none_failed(&failed);
}

/// Only the start of a row, since some hold megabytes.
fn name_of(row: &impl Debug) -> String {
    format!("{row:?}").chars().take(300).collect()
}

#[track_caller]
fn assert_none_failed(failed: &[String]) {
    assert!(failed.is_empty(), "these rows failed:\n{}", failed.join("\n"));
}

/// Fails the test with every row whose outcome is not the expected one.
#[track_caller]
pub fn assert_rows<T: PartialEq + Debug>(rows: impl IntoIterator<Item = (&'static str, T, T)>) {
    let mut failures = Vec::new();
    for (name, actual, expected) in rows {
        if actual != expected {
            failures.push(format!("{name}:\n  got      {actual:?}\n  expected {expected:?}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
