//! Prints results on stdout.

use std::io::{IsTerminal, Write};

use serde_json::{Value, json};

use super::args::Output;
use crate::check::{Finding, Status};
use crate::failure::Failure;
use crate::report::Report;
use crate::secrets::printable;

const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;
const CYAN: u8 = 36;
const BOLD: u8 = 1;

/// A reader that has left, as `head` does, is no error. A full disk is, or a cut-off render would pass for whole.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout();
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        tracing::error!("cannot write the result: {error}");
        std::process::exit(1);
    }
}

pub fn print_json(value: &Value) {
    print(&format!("{value:#}\n"));
}

fn paint(style: u8, text: &str) -> String {
    let wanted = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if wanted {
        format!("\x1b[{style}m{text}\x1b[0m")
    } else {
        text.to_owned()
    }
}

pub fn failure(failure: &Failure) {
    failure.to_string().lines().for_each(|line| tracing::error!("{line}"));
}

pub fn report(report: &Report, output: Output) {
    report.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    report.failure.iter().for_each(failure);
    if output == Output::Json {
        return print(&format!("{}\n", report.to_json()));
    }
    let diff = report.diff.lines().map(|line| match line.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => paint(BOLD, line),
        [b'-', ..] => paint(RED, line),
        [b'+', ..] => paint(GREEN, line),
        [b'@', ..] => paint(CYAN, line),
        _ => line.to_owned(),
    });
    let mut lines: Vec<String> = diff.collect();
    if report.dry_run {
        lines.extend(
            report
                .changes
                .iter()
                .map(|change| format!("would {}", printable(change))),
        );
    }
    if let Some(template) = &report.template {
        let how = match (report.dry_run, report.unchecked) {
            (false, _) => "",
            (true, false) => " (dry run)",
            (true, true) => " (dry run, not checked by the server)",
        };
        lines.push(format!("{template} {}{how}", report.action().word()));
    }
    lines.extend(report.workers());
    lines.iter().for_each(|line| print(&format!("{line}\n")));
}

pub fn findings(findings: &[Finding], output: Output) {
    let count = |status: Status| findings.iter().filter(|finding| finding.status == status).count();
    let (ok, warnings, faults) = (count(Status::Ok), count(Status::Warning), count(Status::Fault));
    if output == Output::Json {
        return print_json(&json!({"findings": findings, "ok": ok, "warnings": warnings, "faults": faults}));
    }
    for Finding {
        status,
        check,
        message,
        fix,
    } in findings
    {
        let status = match status {
            Status::Ok => paint(GREEN, "ok     "),
            Status::Warning => paint(YELLOW, "warning"),
            Status::Fault => paint(RED, "fault  "),
        };
        print(&format!(
            "{status} {check:<11} {message}{}\n",
            fix.as_ref().map(|fix| format!("; fix: {fix}")).unwrap_or_default()
        ));
    }
    print(&format!("ok: {ok}, warnings: {warnings}, faults: {faults}\n"));
}
