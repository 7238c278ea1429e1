//! Parses the command line, runs one command and picks the exit code.

mod apply;
mod args;
mod check;
mod commands;
mod diagnosis;

mod output;
mod preview;
mod progress;
mod release_volumes;
mod session;
mod status;
mod status_table;
mod talosconfig;
#[cfg(test)]
mod tests;
mod watch;

use std::io::IsTerminal;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use serde_json::json;

use crate::agent::report::Report;
use crate::pool;
use crate::support::failure::{Failure, Reason};
use crate::support::{logging, terminal};

/// Runs the `talos-reconcile` command with this process's arguments.
#[must_use]
pub fn run() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| refuse_flags(&error));
    logging::init(cli.log_format);
    match run_to_end(cli.command) {
        Ok(code) => code.into(),
        Err(failure) => {
            output::failure(&failure);
            failure.reason.exit_code().into()
        }
    }
}

fn run_to_end(command: Command) -> Result<u8, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| {
        Reason::Unavailable.because(format!("cannot start: {error}"), "raise the limit on open files")
    })?;
    let result = runtime.block_on(Box::pin(dispatch(command)));
    // A name lookup that hangs must not keep the process alive.
    runtime.shutdown_background();
    result
}

async fn dispatch(command: Command) -> Result<u8, Failure> {
    match command {
        Command::Apply(args) if preview::is_asked_for(&args) => return Ok(preview::preview(&args).await),
        Command::Apply(args) => return Ok(Box::pin(apply::apply(&args)).await),
        Command::Check(args) => return check::check(&args).await,
        Command::Status(args) => return status::status(&args).await,
        Command::ReleaseVolumes(args) => return Ok(release_volumes::release_volumes(&args).await),
        Command::Render(args) => commands::render(&args).await?,
        Command::Watch(args) if args.all_namespaces || args.all => Box::pin(watch::fleet::watch(&args)).await?,
        Command::Watch(args) => Box::pin(watch::watch(&args)).await?,
        Command::Talosconfig(args) => talosconfig::talosconfig(&args).await?,
        Command::Permissions(args) => commands::permissions(&args).await?,
        Command::Schema => output::print_json(&pool::schema::published()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            output::print(&String::from_utf8_lossy(&script));
        }
    }
    Ok(0)
}

/// `apply -o json` promises one object on stdout, even when the flags are wrong.
fn refuse_flags(error: &clap::Error) -> ! {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let has_word = |wanted: &str| words.iter().any(|word| word == wanted);
    // --help and --version arrive as errors too, but not for stderr.
    if error.use_stderr() && has_word("apply") && asks_for_json(&words) {
        let failure = Reason::BadUsage.because(first_paragraph(error), "see --help");
        let report = Report::failed(None, has_word("--dry-run"), failure);
        output::print(&format!("{}\n", json!(report.printed())));
    }
    // clap wraps its help, but not its errors.
    if error.use_stderr() && std::io::stderr().is_terminal() {
        eprint!("{}", terminal::fit(&error.to_string(), terminal::width()));
        std::process::exit(error.exit_code());
    }
    error.exit()
}

fn asks_for_json(words: &[String]) -> bool {
    let is_one_word = |word: &String| matches!(word.as_str(), "-ojson" | "-o=json" | "--output=json");
    let is_two_words = |pair: &[String]| matches!(pair[0].as_str(), "-o" | "--output") && pair[1] == "json";
    words.iter().any(is_one_word) || words.windows(2).any(is_two_words)
}

/// clap's own words for the mistake, on one line and without the usage that follows.
fn first_paragraph(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines: Vec<&str> = text
        .lines()
        .take_while(|line| !line.is_empty())
        .map(str::trim)
        .collect();
    lines.join(" ").trim_start_matches("error: ").to_owned()
}
