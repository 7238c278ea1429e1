//! `check`: one pool's findings.

use std::io::IsTerminal;

use serde_json::json;

use super::args::{CheckArgs, Output};
use super::output::{Style, paint, print_json, print_line};
use super::session::Session;
use crate::client::Api;
use crate::commands::check::{self, Depth, Diagnosis, Finding, State, Status, Subject, Topic, Verdict};
use crate::commands::fleet;
use crate::config;
use crate::config::pool::Pool;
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
    let diagnosis = if let Some(name) = &args.name {
        let api = session.reader()?;
        let subject = fleet::find(&api, &session.namespace(), name).await?;
        check::check(&api, &subject, depth).await
    } else {
        let (pool, api) = session.pool_and_reader().await?;
        api.log_in().await?;
        check_file(args, &session, &api, pool, depth).await?
    };
    let verdict = &diagnosis.verdict;
    print(verdict, args);
    let fails = verdict.count(Status::Fault) > 0 || (args.strict && verdict.count(Status::Warning) > 0);
    Ok(if fails { FOUND_FAULT } else { 0 })
}

/// A chart that hashes the template's name gives it only to the Job, so here the deployment must tell it.
async fn check_file(
    args: &CheckArgs,
    session: &Session<'_>,
    api: &Api,
    pool: Pool,
    depth: Depth<'_>,
) -> Result<Diagnosis, Failure> {
    let mut flags = args.common.overrides();
    let is_named = flags.template_name.is_some() || pool.file.template.name.is_some();
    let default_name = pool.names.template.name.clone();
    let diagnosis = check::check(api, &Subject::given(pool), depth).await;

    let is_hashed = |name: &String| is_hashed_form(name, &default_name);
    if is_named || !diagnosis.other_template.as_ref().is_some_and(is_hashed) {
        return Ok(diagnosis);
    }
    flags.template_name = diagnosis.other_template;
    let pool = config::load(&session.sources, &flags, &|_| session.default_namespace());
    let subject = Subject::given(pool.map_err(|invalid| invalid.failure())?);
    Ok(check::check(api, &subject, depth).await)
}

/// Whether `name` is `<default_name>-<hash>`.
fn is_hashed_form(name: &str, default_name: &str) -> bool {
    let Some(hash) = name.strip_prefix(&format!("{default_name}-")) else {
        return false;
    };
    hash.chars().all(|c| c.is_ascii_alphanumeric())
}

fn print(verdict: &Verdict, args: &CheckArgs) {
    let findings = &verdict.findings;
    let ok = verdict.count(Status::Ok);
    let warnings = verdict.count(Status::Warning);
    let faults = verdict.count(Status::Fault);
    let leading = verdict.leading();
    if args.output == Output::Json {
        let report = json!({
            "findings": findings,
            "ok": ok,
            "warnings": warnings,
            "faults": faults,
            "leading": leading,
            "canScale": verdict.state().can_scale(),
        });
        return print_json(&report);
    }

    if args.verbose || !std::io::stdout().is_terminal() {
        for finding in findings {
            print_line(&as_text(finding));
        }
    } else {
        print_briefly(findings);
    }
    if let Some(first) = leading.filter(|finding| finding.status == Status::Fault) {
        let heading = if first.shows == Some(State::Broken) {
            "first broken link"
        } else {
            "first fault"
        };
        print_line(&format!("{}: {}", paint(Style::Bold, heading), first.message));
    }
    print_line(&format!("ok: {ok}, warnings: {warnings}, faults: {faults}"));
}

/// Every problem, and one line for each topic that has none.
fn print_briefly(findings: &[Finding]) {
    for of_topic in findings.chunk_by(|one, next| one.topic == next.topic) {
        let mut problems: Vec<&Finding> = of_topic.iter().collect();
        problems.retain(|finding| finding.status != Status::Ok);
        let is_healthy = problems.is_empty();
        match of_topic {
            // It says where the pool file is from.
            [origin, ..] if origin.status == Status::Ok && origin.topic == Topic::Pool => print_line(&as_text(origin)),
            [only] if is_healthy => print_line(&as_text(only)),
            [first, ..] if is_healthy => print_line(&line(first, &format!("{} checks passed", of_topic.len()))),
            _ => {}
        }
        for problem in problems {
            print_line(&as_text(problem));
        }
    }
}

fn as_text(finding: &Finding) -> String {
    let text = line(finding, &finding.message);
    match &finding.fix {
        Some(fix) => format!("{text}; fix: {fix}"),
        None => text,
    }
}

fn line(finding: &Finding, message: &str) -> String {
    let status = match finding.status {
        Status::Ok => paint(Style::Green, "ok     "),
        Status::Warning => paint(Style::Yellow, "warning"),
        Status::Fault => paint(Style::Red, "fault  "),
    };
    format!("{status} {:<14} {message}", finding.topic.name())
}
