//! A file may have 4 MiB and 250,000 keys and values, and a template 1,000,000 bytes. There is no other limit.

use super::overrides;
use crate::fixtures::*;

/// The lines of a map with `count` entries, whose keys end in a number.
fn entries(count: usize, key_prefix: &str) -> String {
    let lines: Vec<String> = (0..count).map(|number| format!("{key_prefix}{number}: v\n")).collect();
    lines.concat()
}

#[test]
#[ignore = "slow: renders 30,000 labels three times"]
fn thirty_thousand_labels_are_accepted() {
    let rows = [
        ("names", entries(30_000, "  label-")),
        ("numbers for keys", entries(30_000, "  ")),
        ("a merge key", format!("  <<:\n{}", entries(30_000, "    label-"))),
    ];
    each_row(rows, |(_, labels)| {
        let outcome = outcome(&format!("nodeLabels:\n{labels}")).has_errors(0);

        assert_eq!(data_of(&outcome.template).matches(": v\n").count(), 30_000);
    });
}

#[test]
#[ignore = "slow: parses and merges megabytes"]
fn what_stays_within_the_limits_is_accepted() {
    let aliased_list = format!("{{a: &a [{}], b: [{}]}}", "x, ".repeat(200), "*a, ".repeat(200));
    let long_key = format!("{{{}: [{}]}}", "k".repeat(1000), "x, ".repeat(5000));
    let aliased_text = format!("{{a: &a {}, b: [{}]}}", "x".repeat(10_000), "*a, ".repeat(200));
    let commas = "a,".repeat(100_000);
    let rows = [
        format!("talos: {{patches: [{{machine: {{pods: [{aliased_list}]}}}}]}}"),
        format!("talos: {{patches: ['machine: {{pods: [{aliased_list}]}}']}}"),
        format!("talos: {{patches: [{{machine: {{pods: [{long_key}]}}}}]}}"),
        // A string is stored as it was typed, so its aliases add nothing to the template.
        format!("talos: {{patches: ['machine: {{pods: [{aliased_text}]}}']}}"),
        format!("proxy: {{noProxy: '{commas}'}}"),
        format!("kubelet: {{extraArgs: {{node-labels: '{commas}'}}}}"),
    ];
    each_row(rows, |values| {
        outcome(&values).accepted();
    });
}

#[test]
#[ignore = "slow: parses megabytes"]
fn each_file_has_the_limits_to_itself() {
    let many_values = format!("images: [{}]", "x, ".repeat(130_000));
    let much_text = format!("images: {}", "x".repeat(3_000_000));
    each_row([many_values, much_text], |values| {
        outcome_of_files(&[&values, &values], &overrides("--cluster demo --pool md0")).accepted();
    });
}

#[test]
fn a_template_past_the_limit_is_told_the_limit_and_the_fix() {
    let values = format!("sysctls: {{a.b: {}}}", "x".repeat(1_000_000));

    outcome(&values)
        .refused()
        .says("can be trusted with 1000000")
        .says("use fewer or smaller mirrors");
}

#[test]
#[ignore = "slow: writes megabytes of YAML"]
fn a_small_file_cannot_make_a_template_past_the_limit() {
    let in_a_patch = |pod: &str| format!("talos: {{patches: [{{machine: {{pods: [{pod}]}}}}]}}");
    let aliased_text = format!("{{a: &a {}, b: [{}]}}", "x".repeat(10_000), "*a, ".repeat(200));
    let indented = format!("{}[{}]{}", "{a: ".repeat(15), "x, ".repeat(30_000), "}".repeat(15));
    let rows = [
        ("aliased text", in_a_patch(&aliased_text)),
        ("indentation", in_a_patch(&indented)),
    ];
    each_row(rows, |(_, values)| {
        outcome(&values).refused().says("past the 1000000 bytes of a template");
    });
}

#[test]
fn only_the_first_hundred_errors_and_warnings_are_shown() {
    let bad_labels = format!("nodeLabels:\n{}", entries(500, "  a b"));
    let unknown_keys = format!("time:\n{}", entries(500, "  unheard-of"));

    let refused = outcome(&bad_labels).refused().has_errors(101);
    let warned = outcome(&unknown_keys).accepted().has_warnings(101);

    refused.says("further errors are not shown");
    warned.says("further warnings are not shown");
}

#[test]
#[ignore = "slow: parses 300,000 values"]
fn patches_that_are_strings_count_as_what_they_hold() {
    let patch = format!("'machine: {{certSANs: [{}]}}', ", "a,".repeat(150_000));

    let outcome = outcome(&format!("talos: {{patches: [{}]}}", patch.repeat(2)));

    outcome
        .refused()
        .says("talos.patches[1]: takes the patches past the limit of 250000 keys and values");
}
