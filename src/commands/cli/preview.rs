//! `apply --dry-run` without a pool file: for one deployment, or for every pool.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::apply::{exit_code, finish_without_run};
use super::args::{ApplyArgs, Output};
use super::output::{paint_diff_line, print_json, print_line};
use super::session::{INTERACTIVE_TIMEOUT, Session};
use super::{progress, status};
use crate::agent::execute::Action;
use crate::agent::gather::IfMissing;
use crate::agent::reconcile::reconcile;
use crate::agent::report::Report;
use crate::client::Api;
use crate::commands::check::Subject;
use crate::commands::fleet::{self, Entry};
use crate::support::failure::{self, Failure, Reason};
use crate::support::secrets::printable;

/// One pool's report, with its secrets already scrubbed.
struct Preview {
    report: Value,
    /// Its action, with adoption and the lack of a pool file told apart.
    word: String,
    exit_code: u8,
}

/// Whether `apply` has neither a pool file, nor a name by which a real run finds one.
pub fn is_asked_for(args: &ApplyArgs) -> bool {
    !args.common.has_pool_file() && (args.dry_run || args.name.is_none())
}

/// Previews, and returns the exit code. Whatever goes wrong is in a report.
pub async fn preview(args: &ApplyArgs) -> u8 {
    let session = Session::new(&args.common).await;
    match preview_in(args, &session).await {
        Ok(exit_code) => exit_code,
        Err(failure) => finish_without_run(args, None, &Report::failed(None, args.dry_run, failure)).await,
    }
}

async fn preview_in(args: &ApplyArgs, session: &Session<'_>) -> Result<u8, Failure> {
    if !args.dry_run {
        let fix = "pass one with --file, give the deployment's name, or add --dry-run to preview the namespace's pools";
        return Err(Reason::BadUsage.because("apply needs a pool file", fix));
    }
    let flags = args.common.overrides();
    if flags.pool.is_some() || flags.cluster.is_some() || flags.template_name.is_some() {
        let problem = "--pool, --cluster and --template-name need a pool file";
        return Err(Reason::BadUsage.because(problem, "pass one with --file, or give the deployment's name"));
    }
    let api = session.reader()?;
    let namespace = session.namespace_unless(args.all_namespaces);
    let Some(name) = &args.name else {
        return preview_all(args, &api, &namespace).await;
    };
    let subject = fleet::find(&api, &namespace, name).await?;
    let report = Box::pin(report_on(&api, subject)).await;
    Ok(finish_without_run(args, None, &report).await)
}

async fn report_on(api: &Api, subject: Subject) -> Report {
    let template = subject.pool.names.template.clone();
    if !subject.has_file {
        let failure = match subject.errors.first() {
            Some(first) => first.reason.because(failure::lines(&subject.errors), ""),
            None => Reason::BadUsage.because(
                "no pool file was found, in our chart's Secret or in the deployment's Helm release",
                "pass one with -f",
            ),
        };
        return Report::failed(Some(template), true, failure);
    }
    let mut report = reconcile(api, &subject.pool, IfMissing::Fail).await.report;
    report.origin = subject.origin;
    report
}

async fn preview_all(args: &ApplyArgs, api: &Api, namespace: &str) -> Result<u8, Failure> {
    let connection = &args.common.connection;
    // Not through the snapshot, since a rehearsal conflicts unless its reads are fresh.
    let visit = async |_: &Api, subject: Subject| {
        let is_skipped = !subject.has_file && subject.errors.is_empty();
        let api = api.with_timeout(connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT));
        let mut preview = Preview::of(args, &Box::pin(report_on(&api, subject)).await);
        if is_skipped {
            "skipped".clone_into(&mut preview.word);
            preview.exit_code = 0;
        }
        preview
    };
    let entries = progress::each_pool(api, connection, namespace, visit).await?;
    let mut previews = Vec::new();
    for entry in entries {
        previews.push(Preview::of_entry(args, entry));
    }
    print_all(&previews, namespace, args.output);

    // A failure counts for more than a change.
    if let Some(failed) = previews.iter().find(|preview| preview.word == Action::Failed.word()) {
        return Ok(failed.exit_code);
    }
    let highest = previews.iter().map(|preview| preview.exit_code).max();
    Ok(highest.unwrap_or_default())
}

fn print_all(previews: &[Preview], namespace: &str, output: Output) {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for preview in previews {
        *counts.entry(&preview.word).or_default() += 1;
    }
    match output {
        Output::Json => {
            let reports: Vec<&Value> = previews.iter().map(|preview| &preview.report).collect();
            print_json(&json!({"pools": reports, "counts": counts}));
        }
        Output::Text if previews.is_empty() => print_line(&status::no_pools(namespace)),
        Output::Text => {
            for preview in previews {
                preview.print();
            }
            let counts: Vec<String> = counts.iter().map(|(word, count)| format!("{count} {word}")).collect();
            print_line(&format!("{} (dry run)", counts.join(", ")));
        }
    }
}

impl Preview {
    fn of(args: &ApplyArgs, report: &Report) -> Self {
        let is_adoption = report.action() == Action::Configured && report.is_adoption();
        let word = if is_adoption {
            "adopted".to_owned()
        } else {
            report.action().word()
        };
        Self {
            report: report.to_json(),
            word,
            exit_code: exit_code(args, report),
        }
    }

    fn of_entry(args: &ApplyArgs, entry: Entry<Self>) -> Self {
        let of_failure = |failure| Self::of(args, &Report::failed(None, true, failure));
        let mut preview = entry.result.unwrap_or_else(of_failure);
        preview.report["namespace"] = entry.namespace.into();
        preview.report["name"] = entry.name.into();
        preview
    }

    fn print(&self) {
        let text = |key: &str| self.report[key].as_str().unwrap_or_default();
        let texts = |key: &str| {
            let items = self.report[key].as_array().into_iter().flatten();
            items.filter_map(Value::as_str)
        };
        print_line(&format!("{}/{} {}", text("namespace"), text("name"), self.word));
        let mut details = Vec::new();
        if self.word != Action::Unchanged.word() {
            details.extend(text("poolFile").lines().map(str::to_owned));
        }
        details.extend(texts("changes").map(|change| format!("would {change}")));
        details.extend(texts("warnings").map(|warning| format!("warning: {warning}")));
        details.extend(text("message").lines().map(str::to_owned));
        for detail in details {
            print_line(&format!("  {}", printable(&detail)));
        }
        // All of a new template would be shown, and say nothing.
        if self.word != Action::Created.word() {
            for line in text("diff").lines() {
                print_line(&format!("  {}", paint_diff_line(line)));
            }
        }
    }
}
