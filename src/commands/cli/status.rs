//! `status`: one row for each pool, problems first.

use serde::Serialize;
use serde_json::json;

use super::args::{Common, Output, StatusArgs};
use super::check::FOUND_FAULT;
use super::output::{Style, paint, print_json, print_line};
use super::progress;
use super::session::Session;
use crate::client::Api;
use crate::commands::check::{self, Counts, Depth, Subject, TemplateState};
use crate::commands::fleet::Entry;
use crate::support::failure::Failure;
use crate::support::secrets::printable;

const HEADINGS: [&str; 7] = [
    "NAMESPACE",
    "NAME",
    "CAN SCALE",
    "TEMPLATE",
    "READY",
    "OUTDATED",
    "CAUSE",
];
/// Stands for every pool of a namespace, or for every namespace, where those could not be listed.
const ALL: &str = "*";

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    namespace: String,
    name: String,
    can_scale: Option<bool>,
    template: TemplateState,
    machines: Option<Counts>,
    cause: Option<String>,
    fix: Option<String>,
    pool_file: Option<String>,
}

/// Prints every pool, and returns the exit code. A pool of which too little is known counts as a fault.
pub async fn status(args: &StatusArgs) -> Result<u8, Failure> {
    let common = Common::from(args.connection.clone());
    let session = Session::new(&common).await;
    let namespace = session.namespace_unless(args.all_namespaces);
    let entries = progress::each_pool(&session.reader()?, &args.connection, &namespace, examine).await?;

    let mut rows: Vec<Row> = entries.into_iter().map(Row::of).collect();
    // The sort is stable, and the entries come in the order of their names.
    rows.sort_by_key(Row::rank);
    match args.output {
        Output::Json => print_json(&json!({"pools": rows})),
        Output::Text if rows.is_empty() => print_line(&no_pools(&namespace)),
        Output::Text => print_table(&rows),
    }
    let passes = |row: &Row| row.can_scale == Some(true) && (row.cause.is_none() || !args.strict);
    Ok(if rows.iter().all(passes) { 0 } else { FOUND_FAULT })
}

/// What to say where a walk finds nothing.
pub fn no_pools(namespace: &str) -> String {
    match namespace {
        "" => "No MachineDeployment refers to a TalosConfigTemplate.".to_owned(),
        _ => {
            format!("No MachineDeployment in {namespace} refers to a TalosConfigTemplate; -A looks in every namespace.")
        }
    }
}

async fn examine(api: &Api, subject: Subject) -> Row {
    let diagnosis = check::check(api, &subject, Depth::Brief).await;
    let cause = diagnosis.verdict.cause();
    Row {
        can_scale: diagnosis.verdict.state().can_scale(),
        template: diagnosis.template,
        machines: diagnosis.machines,
        cause: cause.map(|finding| finding.message.clone()),
        fix: cause.and_then(|finding| finding.fix.clone()),
        pool_file: subject.origin.as_deref().map(printable),
        ..Row::default()
    }
}

impl Row {
    fn of(entry: Entry<Self>) -> Self {
        let row = entry.result.unwrap_or_else(|failure| Self {
            cause: Some(failure.advice.problem),
            fix: Some(failure.advice.fix),
            ..Self::default()
        });
        let or_all = |name: String| if name.is_empty() { ALL.to_owned() } else { name };
        Self {
            namespace: or_all(entry.namespace),
            name: or_all(entry.name),
            ..row
        }
    }

    /// The worst comes first.
    fn rank(&self) -> u8 {
        match self.can_scale {
            Some(false) => 0,
            None => 1,
            Some(true) if self.cause.is_some() => 2,
            Some(true) => 3,
        }
    }

    fn cells(&self) -> [String; 7] {
        let can_scale = match self.can_scale {
            Some(true) => "yes",
            Some(false) => "no",
            None => "unknown",
        };
        let (ready, outdated) = match self.machines {
            Some(counts) => (
                format!("{}/{}", counts.ready, counts.wanted),
                counts.outdated.to_string(),
            ),
            None => ("?".to_owned(), "?".to_owned()),
        };
        [
            self.namespace.clone(),
            self.name.clone(),
            can_scale.to_owned(),
            format!("{:?}", self.template).to_lowercase(),
            ready,
            outdated,
            self.cause.clone().unwrap_or_default(),
        ]
    }
}

fn print_table(rows: &[Row]) {
    let headings = HEADINGS.map(str::to_owned);
    let mut widths = HEADINGS.map(str::len);
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row.cells()) {
            *width = cell.len().max(*width);
        }
    }

    print_line(&aligned(&headings, widths));
    for row in rows {
        let line = aligned(&row.cells(), widths);
        if row.can_scale == Some(false) {
            print_line(&paint(Style::Red, &line));
        } else if row.cause.is_some() {
            print_line(&paint(Style::Yellow, &line));
        } else {
            print_line(&line);
        }
    }
}

fn aligned(cells: &[String; 7], widths: [usize; 7]) -> String {
    let mut padded = Vec::new();
    for (cell, width) in cells.iter().zip(widths) {
        padded.push(format!("{cell:width$}"));
    }
    padded.join("  ").trim_end().to_owned()
}
