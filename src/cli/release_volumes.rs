//! `release-volumes`: the flags' guard, and the three places where its outcome is kept.

use super::args::{Common, Output, ReleaseVolumesArgs};
use super::output;
use super::session::{Session, WAITING_TIMEOUT};
use crate::agent::report::event;
use crate::kube::Api;
use crate::pool::{self, ClusterNames};
use crate::support::failure::{Failure, Reason};
use crate::support::secrets::printable;
use crate::volumes::{self, VolumeReport};

/// Releases the volumes, and returns the exit code. Whatever goes wrong is in the report.
pub async fn release_volumes(args: &ReleaseVolumesArgs) -> u8 {
    let started = start(args).await;
    let report = match &started {
        Ok((api, names)) => Box::pin(volumes::release(api, names, &args.driver)).await,
        Err(failure) => VolumeReport::failed(failure.clone()),
    };
    let lines = report.lines(args.dry_run);
    output::leave_in_termination_log(&report.headline(), &lines, args.termination_log.as_deref());
    if let Ok((api, names)) = &started
        && !args.dry_run
        && !report.is_paused
    {
        let note = event::Note {
            is_warning: report.failure.is_some(),
            reason: report.headline(),
            message: lines.join("\n"),
        };
        event::record_on(api, &names.cluster.by_name, None, note).await;
    }

    if args.output == Output::Json {
        output::print_json(&report.to_json(args.dry_run));
    } else {
        let verb = if args.dry_run { "would delete" } else { "deleted" };
        for target in &report.deleted {
            output::print_line(&printable(&format!("{verb} {target}")));
        }
        output::print_line(&lines.join("\n"));
    }
    report.failure.map_or(0, |failure| failure.reason.exit_code())
}

/// Fails, before anything is asked of the tenant, unless the user has named the very cluster.
async fn start(args: &ReleaseVolumesArgs) -> Result<(Api, ClusterNames), Failure> {
    let common = Common::without_pool(args.given.clone(), args.connection.clone());
    let mut session = Session::new(&common).await;
    let api = if args.dry_run {
        session.reader()
    } else {
        session.writer(WAITING_TIMEOUT)
    };
    session.read_stored_file(&api, false).await?;
    let names = pool::read_cluster(&session.sources, &common.overrides(), &|_| session.default_namespace());
    let names = names?;

    let name = &names.cluster.by_name.name;
    let is_confirmed = match &args.confirm {
        Some(confirmed) => confirmed == name,
        None => args.dry_run,
    };
    if !is_confirmed {
        let problem = format!("this destroys the data of {}", names.cluster.by_name);
        return Err(Reason::BadUsage.because(problem, format!("pass --confirm {name}, or preview it with --dry-run")));
    }
    Ok((api?, names))
}
