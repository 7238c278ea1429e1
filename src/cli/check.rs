//! `check`: one pool's findings.

use serde_json::json;

use super::args::{CheckArgs, Output};
use super::diagnosis;
use super::output::{self, print_json, print_line};
use super::session::Session;
use crate::diagnose::{self, Depth, Finding, State, Status, Subject, Verdict, fleet};
use crate::kube::Objects;
use crate::support::failure::Failure;

/// The exit code of `check` and `status` when they found a fault.
pub const FOUND_FAULT: u8 = 1;

/// Prints the pool's findings, and returns the exit code.
pub async fn check(args: &CheckArgs) -> Result<u8, Failure> {
    let mut session = Session::new(&args.common).await;
    let depth = Depth::Full {
        account: args.service_account.as_deref(),
        probes: args.probe,
    };
    let (mut subject, api) = if let Some(name) = &args.name {
        let api = session.reader()?;
        (
            fleet::find(&api, &session.namespace(), name, session.own_file().as_ref()).await?,
            api,
        )
    } else {
        let (pool, api) = session.pool_and_reader().await?;
        api.log_in().await?;
        let is_named = args.common.overrides().template_name.is_some() || pool.file.template.name.is_some();
        let mut subject = Subject::given(pool);
        subject.may_have_hashed_name = !is_named;
        (subject, api)
    };
    let diagnosis = diagnose::check(&api, &mut subject, depth, &mut Objects::default()).await;

    let verdict = &diagnosis.verdict;
    match (args.output, output::terminal_width()) {
        (Output::Json, _) => print_as_json(verdict),
        (Output::Text, Some(width)) => output::print(&diagnosis::for_terminal(&diagnosis, args.verbose, width)),
        (Output::Text, None) => print_one_to_a_line(verdict),
    }
    let fails = verdict.count(Status::Fault) > 0 || (args.strict && verdict.count(Status::Warning) > 0);
    Ok(if fails { FOUND_FAULT } else { 0 })
}

fn print_as_json(verdict: &Verdict) {
    print_json(&json!({
        "findings": verdict.findings,
        "ok": verdict.count(Status::Ok),
        "warnings": verdict.count(Status::Warning),
        "faults": verdict.count(Status::Fault),
        "leading": verdict.leading(),
        "canScale": verdict.state().can_scale(),
    }));
}

/// The form that a pipe gets, which scripts rely on.
fn print_one_to_a_line(verdict: &Verdict) {
    for finding in &verdict.findings {
        print_line(&as_line(finding));
    }
    if let Some(first) = verdict.leading().filter(|finding| finding.status == Status::Fault) {
        let is_broken = first.shows == Some(State::Broken);
        let heading = if is_broken { "first broken link" } else { "first fault" };
        print_line(&format!("{heading}: {}", first.message));
    }
    let [ok, warnings, faults] = [Status::Ok, Status::Warning, Status::Fault].map(|status| verdict.count(status));
    print_line(&format!("ok: {ok}, warnings: {warnings}, faults: {faults}"));
}

fn as_line(finding: &Finding) -> String {
    let line = format!(
        "{:<7} {:<14} {}",
        finding.status.name(),
        finding.topic.name(),
        finding.message
    );
    match &finding.fix {
        Some(fix) => format!("{line}; fix: {fix}"),
        None => line,
    }
}
