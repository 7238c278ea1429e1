//! What `--help` says of each command, beyond the comments in `args.rs`.

use std::time::Duration;

use clap::{Command, CommandFactory};

use super::args::Cli;
use super::session::{INTERACTIVE_TIMEOUT, WAITING_TIMEOUT};

const EXIT_CODES: &str = "Exit codes:
  0  done
  1  the apiserver kept failing, or check or status found a fault
  2  bad flags or a bad pool file
  3  --dry-run --exit-code: something would change
  4  timed out waiting for an input, or for the probe
  5  refused, as for a missing permission or an unusable input";

/// Each command, what it takes, and its examples.
const PAGES: [(&str, &str, &[&str]); 10] = [
    (
        "apply",
        "[OPTIONS] [NAME]",
        &["-f pool.yaml", "kubernetes-demo-md0 -n tenant-demo", "--dry-run -A"],
    ),
    (
        "render",
        "[OPTIONS] [NAME]",
        &["-f pool.yaml -o merged", "-f pool.yaml --objects objects.yaml"],
    ),
    (
        "check",
        "[OPTIONS] [NAME]",
        &["kubernetes-demo-md0 -n tenant-demo", "-f pool.yaml --probe"],
    ),
    ("status", "[OPTIONS]", &["-A", "-n tenant-demo --strict"]),
    ("watch", "[OPTIONS]", &["-f pool.yaml --listen 127.0.0.1:8080"]),
    (
        "talosconfig",
        "[OPTIONS] [NAME]",
        &[
            "kubernetes-demo-md0 -n tenant-demo",
            "-f pool.yaml --roles os:admin --ttl 15m",
        ],
    ),
    (
        "release-volumes",
        "[OPTIONS]",
        &["-f pool.yaml --dry-run", "-f pool.yaml --confirm kubernetes-demo"],
    ),
    ("permissions", "[OPTIONS]", &["-f pool.yaml", "--fleet -o json"]),
    ("schema", "", &["> pool.schema.json"]),
    (
        "completions",
        "<SHELL>",
        &["bash > /etc/bash_completion.d/talos-reconcile"],
    ),
];

/// The whole command line. Commands share flags, but not their defaults.
pub fn command() -> Command {
    let long = in_words(WAITING_TIMEOUT);
    let short = in_words(INTERACTIVE_TIMEOUT);
    let waiting = format!("How long to wait and retry [default: {long}, or {short} for a dry run]");
    let retrying = format!("How long to retry [default: {short}]");
    let own_help = [
        (
            "apply",
            "timeout",
            format!("{waiting}. A dry run waits only if this is given"),
        ),
        ("render", "timeout", retrying.clone()),
        ("check", "timeout", retrying.clone()),
        ("talosconfig", "timeout", retrying.clone()),
        (
            "status",
            "timeout",
            format!("How long each read may take [default: {short}]"),
        ),
        ("status", "namespace", "The namespace [default: kubectl's]".to_owned()),
        (
            "watch",
            "timeout",
            format!("How long each pass may take [default: {short}]"),
        ),
        ("release-volumes", "timeout", waiting),
        ("permissions", "timeout", retrying),
        (
            "permissions",
            "namespace",
            "The namespace [default: the pool file's, else kubectl's; with --fleet, all]".to_owned(),
        ),
    ];

    let mut command = Cli::command().after_help(EXIT_CODES);
    for (name, flag, help) in own_help {
        command = command.mut_subcommand(name, |subcommand| subcommand.mut_arg(flag, |arg| arg.help(help)));
    }
    // It still takes them, although it serves a whole cluster.
    for flag in ["pool", "template_name"] {
        command = command.mut_subcommand("release-volumes", |release| release.mut_arg(flag, |arg| arg.hide(true)));
    }
    for (name, arguments, examples) in PAGES {
        command = command.mut_subcommand(name, |subcommand| with_page(subcommand, arguments, examples));
    }
    command
}

/// The examples stand in the template, which clap does not wrap, so that they can be copied.
fn with_page(command: Command, arguments: &str, examples: &[&str]) -> Command {
    let start = format!("{} {}", env!("CARGO_PKG_NAME"), command.get_name());
    let mut page = "{about}\n\n{usage-heading}\n  {usage}\n\nExamples:\n".to_owned();
    for example in examples {
        page = format!("{page}  {start} {example}\n");
    }
    let usage = format!("{start} {arguments}").trim_end().to_owned();
    command.override_usage(usage).help_template(page + "\n{all-args}")
}

fn in_words(timeout: Duration) -> String {
    match timeout.as_secs() {
        seconds if seconds % 60 == 0 => format!("{}m", seconds / 60),
        seconds => format!("{seconds}s"),
    }
}
