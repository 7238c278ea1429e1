//! Prints results on stdout.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::args::Output;
use crate::agent::report::Report;
use crate::support::failure::Failure;
use crate::support::secrets::printable;
use crate::support::terminal;

/// The kubelet keeps 4,096 bytes of a termination log, and the rest is for a last line.
const LONGEST_TERMINATION_LOG: usize = 4000;

/// Each with its ANSI code.
#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

/// A reader that has left, as `head` does, is no error. A full disk is, or a cut-off render would pass for whole.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout();
    let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    if let Err(error) = written
        && error.kind() != ErrorKind::BrokenPipe
    {
        tracing::error!("cannot write the result: {error}");
        std::process::exit(1);
    }
}

/// Like [`print`], for text that a person reads. On a terminal it is wrapped.
pub fn print_line(line: &str) {
    match terminal_width() {
        Some(width) => print(&format!("{}\n", terminal::fit(line, width))),
        None => print(&format!("{line}\n")),
    }
}

/// Like [`print`], for indented JSON.
pub fn print_json(value: &Value) {
    print(&format!("{value:#}\n"));
}

/// `None` unless stdout is a terminal.
pub fn terminal_width() -> Option<usize> {
    std::io::stdout().is_terminal().then(terminal::width)
}

/// Colours text, on a terminal.
pub fn paint(style: Style, text: &str) -> String {
    let is_unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if is_unwanted || !std::io::stdout().is_terminal() {
        return text.to_owned();
    }
    format!("\x1b[{}m{text}\x1b[0m", style as u8)
}

/// Logs a failure, with each of its causes on a line of its own.
pub fn failure(failure: &Failure) {
    for problem in failure.problems() {
        tracing::error!("{problem}");
    }
}

/// Logs a report's warnings and failure, and prints its result.
pub fn report(report: &Report, output: Output) {
    for warning in &report.outcome.warnings {
        tracing::warn!("{warning}");
    }
    if let Some(cause) = &report.failure {
        failure(cause);
    }
    match output {
        Output::Json => print(&format!("{}\n", json!(report.printed()))),
        Output::Text => report_as_text(report),
    }
}

fn report_as_text(report: &Report) {
    if let Some(origin) = &report.origin {
        print_line(&printable(origin));
    }
    if report.dry_run {
        for line in report.diff().lines() {
            print_line(&paint_diff_line(line));
        }
        for change in &report.outcome.changes {
            print_line(&printable(&format!("would {change}")));
        }
    }
    if let Some(template) = &report.template {
        let action = report.action().word();
        let remark = match (report.dry_run, report.outcome.unchecked) {
            (false, _) => "",
            (true, false) => " (dry run)",
            (true, true) => " (dry run, not checked by the server)",
        };
        print_line(&format!("{template} {action}{remark}"));
    }
    if let Some(effect) = report.effect_on_workers() {
        print_line(&effect);
    }
}

/// Colours one line of a unified diff.
pub fn paint_diff_line(line: &str) -> String {
    if line.starts_with("---") || line.starts_with("+++") {
        return paint(Style::Bold, line);
    }
    match line.chars().next() {
        Some('-') => paint(Style::Red, line),
        Some('+') => paint(Style::Green, line),
        Some('@') => paint(Style::Cyan, line),
        _ => line.to_owned(),
    }
}

/// Leaves a report in the `chosen` file, or in a Pod where `kubectl describe` shows it.
pub fn termination_log(report: &Report, chosen: Option<&Path>) {
    leave_in_termination_log(&report.headline(), &[report.summary()], chosen);
}

/// As [`termination_log`]. Of the `lines` after the first, each is kept whole or counted.
pub fn leave_in_termination_log(headline: &str, lines: &[String], chosen: Option<&Path>) {
    let kubelets = Path::new("/dev/termination-log");
    let is_in_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() && kubelets.exists();
    let path = match chosen {
        Some(path) => path,
        None if is_in_pod => kubelets,
        None => return,
    };
    let mut text = format!("{headline}: {}", lines[0]);
    text.truncate(text.floor_char_boundary(LONGEST_TERMINATION_LOG));
    for (index, line) in lines.iter().enumerate().skip(1) {
        if text.len() + line.len() >= LONGEST_TERMINATION_LOG {
            text = format!("{text}\nand {} more, in the log and the Event", lines.len() - index);
            break;
        }
        text = format!("{text}\n{line}");
    }
    if let Err(error) = std::fs::write(path, text) {
        tracing::warn!("cannot write {}: {error}", path.display());
    }
}
