//! `status`: one row for each pool, problems first.

use serde::Serialize;
use serde_json::json;

use super::args::{Common, Given, Output, StatusArgs};
use super::check::FOUND_FAULT;
use super::output::{self, print_json, print_line};
use super::session::Session;
use super::{progress, status_table};
use crate::diagnose::fleet::Entry;
use crate::diagnose::{self, Counts, Depth, Subject, TemplateState};
use crate::kube::{Api, Objects};
use crate::support::failure::Failure;

/// Stands for every pool of a namespace, or for every namespace, where those could not be listed.
const ALL: &str = "*";

/// One pool, or a namespace that could not be read.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub namespace: String,
    pub name: String,
    pub can_scale: Option<bool>,
    pub template: TemplateState,
    pub machines: Option<Counts>,
    pub cause: Option<String>,
    pub fix: Option<String>,
    pub pool_file: Option<String>,
    /// The stem of the names of its cluster's objects.
    #[serde(skip)]
    pub cluster: String,
}

/// Prints every pool, and returns the exit code. A pool of which too little is known counts as a fault.
pub async fn status(args: &StatusArgs) -> Result<u8, Failure> {
    let common = Common::without_pool(Given::of_files(&args.files), args.connection.clone());
    let session = Session::new(&common).await;
    let namespace = session.namespace_unless(args.all_namespaces);
    let own = session.own_file();
    let entries = progress::each_pool(&session.reader()?, &args.connection, &namespace, own.as_ref(), examine).await?;

    let mut rows: Vec<Row> = entries.into_iter().map(Row::of).collect();
    // The sort is stable, and the entries come in the order of their names.
    rows.sort_by_key(Row::rank);
    match (args.output, output::terminal_width()) {
        (Output::Json, _) => print_json(&json!({"pools": rows})),
        (Output::Text, _) if rows.is_empty() => print_line(&no_pools(&namespace)),
        (Output::Text, Some(width)) => output::print(&status_table::for_terminal(&rows, args.all_namespaces, width)),
        (Output::Text, None) => output::print(&status_table::for_pipe(&rows)),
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

async fn examine(api: &Api, mut subject: Subject, objects: &mut Objects) -> Row {
    let diagnosis = diagnose::check(api, &mut subject, Depth::Brief, objects).await;
    let cause = diagnosis.verdict.cause();
    Row {
        can_scale: diagnosis.verdict.state().can_scale(),
        template: diagnosis.template,
        machines: diagnosis.machines,
        cause: cause.map(|finding| finding.message.clone()),
        fix: cause.and_then(|finding| finding.fix.clone()),
        pool_file: diagnosis.origin.clone(),
        cluster: subject.pool.names.release,
        ..Row::default()
    }
}

impl Row {
    fn of(entry: Entry<Self>) -> Self {
        let row = entry.result.unwrap_or_else(|failure| Self {
            cause: Some(failure.problem.cause),
            fix: Some(failure.problem.fix),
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
}
