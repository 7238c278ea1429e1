//! `apply --dry-run` without a pool file: for one deployment, or for every pool.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::apply::{exit_code, finish};
use super::args::{ApplyArgs, Output};
use super::output::{paint_diff_line, print_json, print_line};
use super::session::{INTERACTIVE_TIMEOUT, Session};
use super::{progress, status};
use crate::agent::driver::{Driver, Mode};
use crate::agent::execute::Action;
use crate::agent::managed::OwnFile;
use crate::agent::report::{Printed, Report};
use crate::diagnose::Subject;
use crate::diagnose::fleet::{self, Entry};
use crate::kube::{Api, Objects};
use crate::support::failure::{Failure, Reason};
use crate::support::secrets::printable;

const NO_FILE: &str = "no pool file was found, in our chart's Secret or in the deployment's Helm release";

/// One of many pools.
#[derive(Serialize)]
struct Preview {
    #[serde(flatten)]
    report: Printed,
    /// The deployment's.
    name: String,
    #[serde(skip)]
    exit_code: u8,
}

/// Whether `apply` is to find its pools in the cluster, and is no real run of one with a name.
pub fn is_asked_for(args: &ApplyArgs) -> bool {
    match args.name {
        Some(_) => args.dry_run,
        None => args.all_namespaces || args.all || !args.common.has_pool_file(),
    }
}

/// Previews, and returns the exit code. Whatever goes wrong is in a report.
pub async fn preview(args: &ApplyArgs) -> u8 {
    let session = Session::new(&args.common).await;
    match preview_in(args, &session).await {
        Ok(exit_code) => exit_code,
        Err(failure) => finish(args, &Report::failed(None, args.dry_run, failure)),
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
    let own = session.own_file();
    let Some(name) = &args.name else {
        return preview_all(args, &api, &namespace, own.as_ref()).await;
    };
    let subject = fleet::find(&api, &namespace, name, own.as_ref()).await?;
    let report = Box::pin(report_on(&api, subject)).await;
    Ok(finish(args, &report))
}

async fn report_on(api: &Api, subject: Subject) -> Report {
    if !subject.has_file {
        let failure =
            Failure::join(&subject.errors).unwrap_or_else(|| Reason::BadUsage.because(NO_FILE, "pass one with -f"));
        return Report::failed(Some(subject.pool.names.template), true, failure);
    }
    let load = |_: &_| unreachable!("a pool file that was found has no holder to follow");
    let mut report = Driver::new(Ok(subject.pool), &load, Mode::Reporting)
        .run(api)
        .await
        .report;
    report.origin = subject.origin;
    report
}

async fn preview_all(args: &ApplyArgs, api: &Api, namespace: &str, own: Option<&OwnFile>) -> Result<u8, Failure> {
    let connection = &args.common.connection;
    // Not from the namespace's store, since a rehearsal conflicts unless its reads are fresh.
    let visit = async |_: &Api, subject: Subject, _: &mut Objects| {
        if !subject.has_file && subject.errors.is_empty() {
            return Preview::skipped(subject);
        }
        let api = api.with_timeout(connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT));
        Preview::of(args, &Box::pin(report_on(&api, subject)).await)
    };
    let entries = progress::each_pool(api, connection, namespace, own, visit).await?;
    let previews: Vec<Preview> = entries
        .into_iter()
        .map(|entry| Preview::of_entry(args, entry))
        .collect();
    print_all(&previews, namespace, args.output);

    // A failure counts for more than a change.
    let failed = previews.iter().find(|preview| preview.report.action == Action::Failed);
    let gravest = failed.or(previews.iter().max_by_key(|preview| preview.exit_code));
    Ok(gravest.map_or(0, |preview| preview.exit_code))
}

fn print_all(previews: &[Preview], namespace: &str, output: Output) {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for preview in previews {
        *counts.entry(preview.word()).or_default() += 1;
    }
    match output {
        Output::Json => print_json(&json!({"pools": previews, "counts": counts})),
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
        Self {
            report: report.printed(),
            name: String::new(),
            exit_code: exit_code(args, report),
        }
    }

    fn skipped(subject: Subject) -> Self {
        let report = Report {
            template: Some(subject.pool.names.template),
            dry_run: true,
            ..Report::default()
        };
        let report = Printed {
            action: Action::Skipped,
            workers: None,
            server_checked: Some(false),
            message: Some(NO_FILE.to_owned()),
            ..report.printed()
        };
        Self {
            report,
            name: String::new(),
            exit_code: 0,
        }
    }

    fn of_entry(args: &ApplyArgs, entry: Entry<Self>) -> Self {
        let of_failure = |failure| Self::of(args, &Report::failed(None, true, failure));
        let mut preview = entry.result.unwrap_or_else(of_failure);
        preview.report.namespace = Some(entry.namespace);
        preview.name = entry.name;
        preview
    }

    /// Its action, with adoption told apart.
    fn word(&self) -> String {
        match self.report.action {
            Action::Configured if self.report.adopted => "adopted".to_owned(),
            action => action.word(),
        }
    }

    fn print(&self) {
        let report = &self.report;
        let namespace = report.namespace.as_deref().unwrap_or_default();
        print_line(&format!("{namespace}/{} {}", self.name, self.word()));

        let mut details = Vec::from_iter(report.pool_file.clone().filter(|_| report.action != Action::Unchanged));
        details.extend(report.changes.iter().map(|change| format!("would {change}")));
        details.extend(report.warnings.iter().map(|warning| format!("warning: {warning}")));
        details.extend(
            report
                .message
                .iter()
                .flat_map(|message| message.lines())
                .map(str::to_owned),
        );
        for detail in details {
            print_line(&format!("  {}", printable(&detail)));
        }
        // All of a new template would be shown, and say nothing.
        if report.action != Action::Created {
            for line in report.diff.iter().flat_map(|diff| diff.lines()) {
                print_line(&format!("  {}", paint_diff_line(line)));
            }
        }
    }
}
