//! Large pools on a real apiserver. `src/pool` tests the limits, and the benchmark measures the memory.

#[allow(dead_code)] // the benchmark uses the rest
#[path = "../../../benches/compare/shapes.rs"]
mod shapes;

use shapes::SHAPES;

use crate::harness::*;

#[test]
#[ignore = "slow: applies pools of up to a megabyte"]
fn the_largest_pool_of_each_shape_is_applied() {
    each_row(&SHAPES, |shape| {
        let site = STAND.site();
        // Unoptimised, one render takes seconds, and reads that have grown old by then are made again.
        let mut apply = site.agent("apply --timeout 10m", &shape.largest());
        apply.command.env("RUST_LOG", "error");

        apply.json().start().finish().did("created");

        assert!(site.get(KIND, TEMPLATE).is_some());
    });
}

#[test]
fn a_pool_with_too_many_values_is_refused_and_writes_nothing() {
    let site = STAND.site();
    let values = format!("images: [{}]", "x, ".repeat(250_000));

    let refused = site.assert_no_writes(|| site.apply(&values));

    refused.failed(2, "InvalidPool").says("limit of 250000 keys and values");
}
