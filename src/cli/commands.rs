//! The commands, each a thin driver over the same steps.

use std::path::Path;

use super::args::{ApplyArgs, CheckArgs, Output, PermissionsArgs, RenderArgs, Rendering, WatchArgs};
use super::output;
use super::session::{INTERACTIVE_TIMEOUT, Session, WAITING_TIMEOUT};
use crate::api::kinds;
use crate::check::Status;
use crate::execute::event;
use crate::failure::Failure;
use crate::gather::{ObjectFiles, Objects, Patience, Survey};
use crate::permissions::{self, Rule};
use crate::pool::Pool;
use crate::reconcile::reconcile;
use crate::report::{Action, Report};
use crate::watch::Watch;
use crate::yaml;

const WOULD_CHANGE: u8 = 3;
/// The kubelet keeps no more of a termination log.
const LONGEST_TERMINATION_LOG: usize = 4000;

pub async fn apply(args: &ApplyArgs) -> u8 {
    let session = Session::new(&args.common).await;
    let api = if args.dry_run {
        session.reader()
    } else {
        session.writer(WAITING_TIMEOUT)
    };
    let patience = if args.dry_run && args.common.timeout.is_none() {
        Patience::ReportAtOnce
    } else {
        Patience::Wait
    };
    let report = match (session.load(&session.sources), &api) {
        (Ok(pool), Ok(api)) => reconcile(api, &pool, patience).await,
        (Ok(pool), Err(failure)) => Report::failed(Some(pool.names.template), args.dry_run, failure.clone()),
        (Err(invalid), _) => Report::failed(invalid.template.clone(), args.dry_run, invalid.failure()),
    };
    leave_termination_log(args.termination_log.as_deref(), &report);
    if let Ok(api) = &api {
        event::record(api, &report).await;
    }
    output::report(&report, args.output);
    match &report.failure {
        Some(failure) => failure.reason.exit_code(),
        None if args.exit_code && report.action() != Action::Unchanged => WOULD_CHANGE,
        None => 0,
    }
}

fn leave_termination_log(chosen: Option<&Path>, report: &Report) {
    let in_pod = Some(Path::new("/dev/termination-log"))
        .filter(|path| std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() && path.exists());
    let Some(path) = chosen.or(in_pod) else { return };
    let text = format!("{}: {}", report.headline(), report.summary());
    if let Err(error) = std::fs::write(path, &text[..text.floor_char_boundary(LONGEST_TERMINATION_LOG)]) {
        tracing::warn!("cannot write {}: {error}", path.display());
    }
}

pub async fn render(args: &RenderArgs) -> Result<(), Failure> {
    let session = Session::new(&args.common).await;
    let (pool, objects, version) = if args.objects.is_empty() {
        let (pool, api) = (session.pool()?, session.reader()?);
        let objects = Objects::read(&api, &pool.targets()).await;
        (pool, objects, api.version(&kinds::TEMPLATE))
    } else {
        let files = ObjectFiles::read(&args.objects)?;
        let namespace = |control_plane: &str| {
            files
                .namespace_of(control_plane)
                .unwrap_or_else(|| session.default_namespace())
        };
        let pool =
            Pool::load(&session.sources, &args.common.overrides(), &namespace).map_err(|invalid| invalid.failure())?;
        let objects = files.select(&pool.targets());
        (pool, objects, files.template_version().to_owned())
    };
    let place = |failure: Failure| {
        if args.objects.is_empty() {
            failure
        } else {
            failure.context("in the objects files")
        }
    };
    let (inputs, warnings) = Survey::of(&pool, &objects, jiff::Timestamp::now())
        .into_inputs()
        .map_err(place)?;
    pool.warnings
        .iter()
        .chain(&warnings)
        .for_each(|warning| tracing::warn!("{warning}"));
    let desired = crate::render::render(&pool, &inputs)?;
    match args.output {
        Rendering::Template => output::print(&yaml::to_readable(&desired.manifest(&version))),
        Rendering::Json => output::print_json(&desired.manifest(&version)),
        Rendering::Machineconfig => {
            if !pool.patches.is_empty() {
                tracing::warn!("talos.patches are not merged into this output; CABPT merges them for each Machine");
            }
            output::print(desired.spec["data"].as_str().unwrap_or_default());
        }
    }
    Ok(())
}

pub async fn check(args: &CheckArgs) -> Result<u8, Failure> {
    let session = Session::new(&args.common).await;
    let pool = session.pool()?;
    let findings = crate::check::check(&session.reader()?, &pool, args.service_account.as_deref()).await;
    output::findings(&findings, args.output);
    Ok(findings.iter().any(|finding| finding.status == Status::Fault).into())
}

pub async fn watch(args: &WatchArgs) -> Result<(), Failure> {
    let session = Session::new(&args.common).await;
    let pool = session.pool()?;
    let timeout = args.common.timeout.unwrap_or(INTERACTIVE_TIMEOUT);
    let (api, sources) = (session.writer(timeout)?, session.sources.clone());
    Watch {
        api,
        sources,
        load: &|sources| session.load(sources),
        timeout,
        listen: args.listen,
    }
    .run(pool)
    .await
}

pub async fn permissions(args: &PermissionsArgs) -> Result<(), Failure> {
    let pool = Session::new(&args.common).await.pool()?;
    let rules = if args.check {
        permissions::to_check(&pool)
    } else {
        permissions::to_reconcile(&pool)
    };
    match args.output {
        Output::Json => output::print_json(&rules.iter().map(Rule::to_json).collect()),
        Output::Text => rules.iter().for_each(|rule| output::print(&format!("{rule}\n"))),
    }
    Ok(())
}
