//! The limits that keep a pool within the chart's memory. The benchmark measures the memory itself.

#[path = "../../../benches/compare/shapes.rs"]
mod shapes;

use shapes::SHAPES;

use crate::harness::*;

#[test]
fn the_largest_pool_of_each_shape_is_applied() {
    each_row(&SHAPES, |shape| {
        let site = STAND.site();
        let mut apply = site.agent("apply", &shape.largest());
        apply.command.env("RUST_LOG", "error");

        apply.json().start().finish().did("created");

        assert!(site.get(KIND, TEMPLATE).is_some());
    });
}

#[test]
fn a_larger_one_is_refused_and_writes_nothing() {
    let site = STAND.site();
    each_row(&SHAPES, |shape| {
        let refused = site.assert_no_writes(|| site.apply(&shape.too_large()));
        let log = refused.failed(2, "InvalidPool").stderr;
        assert!(
            log.contains("limit") || log.contains("the rendered template has"),
            "{log}"
        );
    });
}

#[test]
fn a_refusal_names_the_place_the_limit_and_the_fix() {
    let refused = offline_unchecked(&SHAPES[0].too_large(), &[]).exits(2);

    refused
        .says(": talos.registryMirrors: takes the pool past the limit of ")
        .says("use fewer or smaller mirrors");
}

#[test]
fn a_far_larger_one_is_refused_while_it_is_parsed() {
    let refused = offline_unchecked(&SHAPES[0].far_too_large(), &[]).exits(2);

    refused.says("cannot be read as YAML: it has more keys and values than");
}

#[test]
fn a_small_file_cannot_stand_for_a_large_pool() {
    let in_a_patch = |pod: &str| format!("talos: {{patches: [{{machine: {{pods: [{pod}]}}}}]}}");
    let as_a_string = |pod: &str| format!("talos: {{patches: ['machine: {{pods: [{pod}]}}']}}");
    let aliased_text = format!("{{a: &a {}, b: [{}]}}", "x".repeat(10_000), "*a, ".repeat(200));
    let aliased_list = format!("{{a: &a [{}], b: [{}]}}", "x, ".repeat(300), "*a, ".repeat(300));
    let indented = format!("{}[{}]{}", "{a: ".repeat(50), "x, ".repeat(20_000), "}".repeat(50));
    let long_key = format!("{{{}: [{}]}}", "k".repeat(1000), "x, ".repeat(5000));
    let commas = "a,".repeat(100_000);
    let rows = [
        ("aliased text", in_a_patch(&aliased_text)),
        ("aliased text in a string", as_a_string(&aliased_text)),
        ("an aliased list", in_a_patch(&aliased_list)),
        ("an aliased list in a string", as_a_string(&aliased_list)),
        ("indentation", as_a_string(&indented)),
        ("a long key", in_a_patch(&long_key)),
        ("a list with commas", format!("proxy: {{noProxy: '{commas}'}}")),
        (
            "a flag with commas",
            format!("kubelet: {{extraArgs: {{node-labels: '{commas}'}}}}"),
        ),
    ];
    each_row(rows, |(_, values)| {
        offline_unchecked(&values, &[]).exits(2).says("limit");
    });
}

#[test]
fn several_files_share_the_limits() {
    let many_values = format!("images: [{}]", "x, ".repeat(60_000));
    let much_text = format!("images: {}", "x".repeat(3_000_000));
    each_row([many_values, much_text], |values| {
        offline_unchecked(&values, &[]).exits(0);

        let second = scratch(&values);
        let both = offline_unchecked(&values, &["-f", second.path().to_str().unwrap()]);
        both.exits(2).says("that the limit leaves it");
    });
}

#[test]
fn only_the_first_hundred_errors_and_warnings_are_shown() {
    let rows = [
        ("nodeLabels", "a b", 2, "errors"),
        ("time", "unheard-of", 0, "warnings"),
    ];
    each_row(rows, |(map, key, exit_code, kind)| {
        let entries: String = (0..500).map(|number| format!("  {key}{number}: x\n")).collect();

        let finished = offline_unchecked(&format!("{map}:\n{entries}"), &[]).exits(exit_code);

        let log = finished.says(&format!("further {kind} are not shown")).stderr;
        assert_eq!(log.lines().count(), 101);
    });
}
