//! `release-volumes`: has a tenant's CSI driver delete its disks, while that driver still runs.

mod control_plane;
mod survey;

use std::time::Duration;

use serde_json::{Value, json};
use survey::Volume;

use crate::agent::bootstrap::tenant::in_tenant;
use crate::agent::bootstrap::tenant_access;
use crate::agent::driver::{Seen, Waiter};
use crate::agent::gather::cluster;
use crate::kube::{Api, Decision, Expect, Objects};
use crate::pool::ClusterNames;
use crate::support::failure::{Failure, Reason, Retry};
use crate::support::kinds::Target;
use crate::support::object::Fields;
use crate::support::secrets::printable;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// What a run did, and what it left.
#[derive(Default)]
pub struct VolumeReport {
    /// In a dry run, what would be.
    pub deleted: Vec<Target>,
    /// As they were last listed. `None` if they never were.
    volumes: Option<Vec<Volume>>,
    pub failure: Option<Failure>,
    /// The cluster is being moved, so not even an Event may be written.
    pub is_paused: bool,
    /// Why there was no tenant to ask.
    no_tenant: Option<String>,
}

/// What lasts from one round of deletes to the next.
struct Releaser<'a> {
    api: &'a Api,
    names: &'a ClusterNames,
    driver: &'a str,
    tenant: Option<Api>,
    decision: Decision,
    report: VolumeReport,
}

/// Deletes what holds the `driver`'s volumes, until those are gone or the deadline has come. A dry run only lists it.
pub async fn release(api: &Api, names: &ClusterNames, driver: &str) -> VolumeReport {
    let mut releaser = Releaser {
        api,
        names,
        driver,
        tenant: None,
        decision: Decision::default(),
        report: VolumeReport::default(),
    };
    releaser.report.failure = releaser.until_released().await.err();
    releaser.report
}

impl Releaser<'_> {
    async fn until_released(&mut self) -> Result<(), Failure> {
        let mut waiter = Waiter::new(false);
        while let Err(failure) = self.round().await {
            waiter.after(self.api, failure, &Seen::default()).await?;
        }
        Ok(())
    }

    /// Fails during a pause. A move deletes the cluster here while its tenant lives on, and a pause is its only sign.
    async fn read_unless_paused(&mut self) -> Result<Objects, Failure> {
        let names = self.names;
        let mut objects = Objects::default();
        let targets = [
            &names.cluster.by_name,
            &names.admin_kubeconfig.secret,
            &names.control_plane,
        ];
        objects.read(self.api, targets.map(Target::clone)).await;
        cluster::read_owner(self.api, &names.cluster, &mut objects).await;
        let target = cluster::target(&names.cluster, &objects);
        if cluster::optional(&names.cluster, &objects)?.is_some_and(Fields::is_paused) {
            self.report.is_paused = true;
            let problem = format!("{target} is paused, which is how a move looks");
            return Err(Reason::Paused.because(problem, "resume it, if its data is really to be destroyed"));
        }
        Ok(objects)
    }

    /// `None` if there is no tenant to ask.
    async fn connect(&mut self, objects: &Objects) -> Result<Option<Api>, Failure> {
        if self.tenant.is_some() {
            return Ok(self.tenant.clone());
        }
        let cluster = cluster::optional(&self.names.cluster, objects)?;
        self.report.no_tenant = control_plane::why_no_tenant(self.names, cluster, objects);
        if self.report.no_tenant.is_some() {
            return Ok(None);
        }
        match tenant_access::connect(self.api, &self.names.admin_kubeconfig, objects).await {
            Ok(tenant) => Ok(Some(self.tenant.insert(tenant).clone())),
            Err(missing) if missing.retry == Retry::OnChange && !self.api.dry_run => Err(self.poll(missing)),
            Err(failure) => Err(failure),
        }
    }

    /// Looks again in a moment, or fails with `cause`. A round that the deadline cut short would blame the server.
    fn poll(&self, cause: Failure) -> Failure {
        if self.api.deadline.time_left() < 2 * POLL_INTERVAL {
            return cause;
        }
        cause.retried(Retry::After(POLL_INTERVAL))
    }

    /// Lists everything and deletes what is left. Has the run read again, unless nothing was.
    async fn round(&mut self) -> Result<(), Failure> {
        self.decision.renew();
        let objects = self.read_unless_paused().await?;
        let Some(tenant) = self.connect(&objects).await? else {
            return Ok(());
        };
        let volumes = survey::volumes(&tenant, self.driver).await.map_err(in_tenant)?;
        let volumes = self.report.volumes.insert(volumes);
        let to_delete = survey::to_delete(&tenant, self.driver, volumes)
            .await
            .map_err(in_tenant)?;
        if tenant.dry_run {
            self.report.deleted = to_delete.into_iter().map(|object| object.target).collect();
            return Ok(());
        }
        // A class that was only just deleted may have made one more volume.
        if to_delete.is_empty() && volumes.iter().all(|volume| volume.is_retained) {
            return Ok(());
        }
        for object in to_delete {
            let delete = async |api: &Api| api.delete(&object.target, Expect::Uid(&object.uid)).await;
            self.decision.write(&tenant, delete).await?.map_err(in_tenant)?;
            tracing::info!("done: delete {}", object.target);
            self.report.deleted.push(object.target);
        }

        let fix = "check that the driver's controller runs, and what holds each volume, then run again";
        Err(self.poll(Reason::Waiting.because("timed out waiting for the volumes to go", fix)))
    }
}

impl VolumeReport {
    /// For a run that could not start.
    pub fn failed(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }

    /// One capitalised word, as the reason of an Event.
    pub fn headline(&self) -> String {
        match &self.failure {
            Some(failure) => format!("{:?}", failure.reason),
            None if self.no_tenant.is_some() => "NoTenant".to_owned(),
            None => "VolumesReleased".to_owned(),
        }
    }

    /// The outcome, and then each volume that stays, one to a line. It may be the last record of those disks.
    pub fn lines(&self, is_dry_run: bool) -> Vec<String> {
        let outcome = match (&self.failure, &self.volumes) {
            (Some(failure), Some(_)) => failure.to_string(),
            (Some(failure), None) => format!("{failure} (the volumes could not be listed, so any may be left)"),
            (None, _) if let Some(why) = &self.no_tenant => format!("there is no tenant to ask, because {why}"),
            (None, _) if is_dry_run => "nothing was deleted (dry run)".to_owned(),
            (None, _) => "every volume is released".to_owned(),
        };
        let mut lines = vec![outcome];

        let left_or_released = if is_dry_run { "would release" } else { "left" };
        for (is_retained, word) in [(false, left_or_released), (true, "retained")] {
            for volume in self.volumes_where(is_retained).into_iter().flatten() {
                lines.push(format!("{word}: {volume}"));
            }
        }
        lines.iter().map(|line| printable(line)).collect()
    }

    /// As `-o json` prints it.
    pub fn to_json(&self, is_dry_run: bool) -> Value {
        let deleted: Vec<String> = self.deleted.iter().map(ToString::to_string).collect();
        json!({
            "dryRun": is_dry_run,
            "deleted": deleted,
            "left": self.volumes_where(false),
            "retained": self.volumes_where(true),
            "reason": self.failure.as_ref().map(|failure| failure.reason),
            "message": self.lines(is_dry_run)[0],
        })
    }

    fn volumes_where(&self, is_retained: bool) -> Option<Vec<&Volume>> {
        let volumes = self.volumes.as_ref()?.iter();
        Some(volumes.filter(|volume| volume.is_retained == is_retained).collect())
    }
}
