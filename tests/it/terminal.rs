//! What a person sees. The guides hold whole pages of it.

use crate::check::{healthy_site, put_machine};
use crate::harness::*;

const COMMANDS: [&str; 9] = [
    "apply",
    "render",
    "check",
    "status",
    "watch",
    "release-volumes",
    "permissions",
    "schema",
    "completions",
];
const ERASE_LINE: &str = "\r\x1b[K";

/// What stays on the screen. On a busy machine a line of progress comes first, and is erased again.
fn at_width(site: &Site, columns: usize, words: &str) -> String {
    let command = format!("{} {words}", env!("CARGO_BIN_EXE_talos-reconcile"));
    let printed = run(&mut terminal(site, columns, &command)).stdout;
    let lines = printed.split_inclusive('\n');
    lines.map(|line| line.rsplit(ERASE_LINE).next().unwrap()).collect()
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn everything_fits_but_a_command_to_be_copied() {
    let site = healthy_site();
    put_machine(&site, "old", TEMPLATE);
    site.apply(CHANGED).did("replaced");
    put_pool_file(&site, "md0", CHANGED);
    site.write("pool.yaml", "cluster: demo\npool: md0\nunheardOf: 1");
    let mut runs = vec![
        "--help".to_owned(),
        "apply".to_owned(),
        "status".to_owned(),
        "check nobody".to_owned(),
        format!("check {TEMPLATE}"),
        format!("check {TEMPLATE} --verbose"),
        format!("apply --dry-run -n {}", site.namespace),
        "apply --dry-run -f pool.yaml".to_owned(),
        "permissions -f pool.yaml".to_owned(),
        "release-volumes -f pool.yaml".to_owned(),
    ];
    runs.extend(COMMANDS.map(|command| format!("{command} --help")));

    each_row(runs, |words| {
        for columns in [50, 80] {
            let text = at_width(&site, columns, &words);
            assert!(text.lines().count() > 1, "{text}");
            for line in text.lines().filter(|line| line.chars().count() > columns) {
                let first_word = line.split_whitespace().next().unwrap();
                assert!(
                    ["kubectl", "talos-reconcile"].contains(&first_word),
                    "at {columns}: {line}"
                );
            }
        }
    });
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_command_that_rolls_a_pool_can_be_pasted_from_its_line() {
    let site = healthy_site();
    put_machine(&site, "old", TEMPLATE);
    site.apply(CHANGED).did("replaced");

    let text = at_width(&site, 50, "status");

    let line = text.lines().find(|line| line.contains("kubectl")).unwrap();
    site.run_kubectl_command_in(&format!(": {}", line.trim()));
    assert!(site.rollout_trigger().is_string());
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn json_and_a_render_are_never_wrapped() {
    let site = healthy_site();
    site.write("pool.yaml", "cluster: demo\npool: md0");

    for words in ["apply -f pool.yaml -o json", "render -f pool.yaml", "status -o json"] {
        let through_a_pipe = at_width(&site, 40, &format!("{words} | cat"));
        assert_eq!(at_width(&site, 40, words), through_a_pipe);
    }
}

#[test]
fn check_starts_with_its_verdict_and_shows_what_is_ok_only_on_request() {
    let site = healthy_site();
    put_pool_file(&site, "md0", CHANGED);

    let brief = on_terminal(&site, &format!("check {TEMPLATE}")).exits(1);
    let verbose = on_terminal(&site, &format!("check {TEMPLATE} --verbose")).exits(1);

    let verdict = format!("! {}/{TEMPLATE} can scale, but has a fault.\n  cause: ", site.namespace);
    assert!(brief.stdout.starts_with(&verdict), "{}", brief.stdout);
    brief
        .says("✓ trustd\n  ! template\n")
        .says("the pool file is from")
        .omits("inputs");
    verbose.says("✓ inputs\n").says("chains to the Talos CA");
}

#[test]
fn each_help_has_an_example_that_parses() {
    each_row(COMMANDS, |command| {
        let help = run(binary().args([command, "--help"])).stdout;
        let (_, rest) = help.split_once("Examples:\n").unwrap();
        let examples: Vec<&str> = rest.lines().take_while(|line| !line.is_empty()).collect();
        assert!(!examples.is_empty());
        for example in examples {
            let words = example.split_whitespace().skip(1).take_while(|word| *word != ">");
            // It has neither its files nor a cluster here.
            run(binary().args(words)).omits("Usage:");
        }
    });
}
