//! Parses the command line, runs one command and picks the exit code.

mod args;
mod commands;
mod output;
mod session;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};

use crate::failure::{Failure, Reason};
use crate::report::Report;
use crate::{logging, pool};

/// Runs the `talos-reconcile` command with this process's arguments.
#[must_use]
pub fn run() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| refuse_flags(&error));
    logging::init(cli.log_format);
    let outcome = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(Box::pin(dispatch(cli.command)));
            // A name lookup that hangs must not keep the process alive.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => {
            Err(Reason::Unavailable.because(format!("cannot start: {error}"), "raise the limit on open files"))
        }
    };
    outcome
        .inspect_err(output::failure)
        .unwrap_or_else(|failure| failure.reason.exit_code())
        .into()
}

async fn dispatch(command: Command) -> Result<u8, Failure> {
    match command {
        Command::Apply(args) => return Ok(commands::apply(&args).await),
        Command::Check(args) => return commands::check(&args).await,
        Command::Render(args) => commands::render(&args).await?,
        Command::Watch(args) => commands::watch(&args).await?,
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
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let wants_json = ["-ojson", "-o=json", "--output=json"].into_iter().any(has)
        || words
            .windows(2)
            .any(|pair| matches!(pair[0].as_str(), "-o" | "--output") && pair[1] == "json");
    if error.use_stderr() && has("apply") && wants_json {
        let text = error.to_string();
        let problem: Vec<&str> = text
            .lines()
            .take_while(|line| !line.is_empty())
            .map(str::trim)
            .collect();
        let failure = Reason::BadUsage.because(problem.join(" ").trim_start_matches("error: "), "see --help");
        output::print(&format!(
            "{}\n",
            Report::failed(None, has("--dry-run"), failure).to_json()
        ));
    }
    error.exit()
}
