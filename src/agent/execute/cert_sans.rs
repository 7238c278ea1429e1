//! Writes the control plane's certSANs, under a resourceVersion check.

use super::{Change, Executor};
use crate::agent::plan::cert_sans::{self, CertSansChange};
use crate::client::{ApiError, backoff};
use crate::config::render::NeededSans;
use crate::support::failure::Failure;
use crate::support::object::{Fields, Object};

impl Executor<'_> {
    /// Adding and removing are one write, because each restarts the control plane's Pods.
    pub(super) async fn write_cert_sans(
        &mut self,
        needed: &NeededSans,
        change: &CertSansChange<'_>,
    ) -> Result<(), Failure> {
        let target = &self.names.control_plane;
        match self.merge_any_status(target, &change.patch, change.control_plane).await {
            Ok(()) => self.record_cert_sans(change),
            Err(ApiError::Conflict(_)) => self.replan_cert_sans(needed, change.control_plane).await?,
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Every pool of a cluster races for this one list, so the loser reads only the control plane again.
    ///
    /// The result is not noted as stored: the rest of the plan never saw what else changed in it.
    async fn replan_cert_sans(&mut self, needed: &NeededSans, planned_with: &Object) -> Result<(), ApiError> {
        let api = self.api;
        let target = &self.names.control_plane;
        let mut pauses = backoff();
        while api.deadline.pause(&mut pauses).await? {
            let fresh = match api.get(target).await? {
                Some(fresh) if is_still_writable(&fresh, planned_with) => fresh,
                _ => break,
            };
            let Some(change) = cert_sans::plan(needed, &fresh) else {
                return Ok(());
            };
            match self.writer().merge_any_status(target, &change.patch, &fresh).await {
                Ok(_) => {
                    self.record_cert_sans(&change);
                    return Ok(());
                }
                Err(ApiError::Conflict(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Err(ApiError::Conflict(target.clone()))
    }

    fn record_cert_sans(&mut self, change: &CertSansChange<'_>) {
        self.record(Change::CertSans {
            control_plane: self.names.control_plane.clone(),
            edit: change.edit.clone(),
        });
    }
}

/// A control plane that was recreated, paused or deleted needs the whole reconcile again.
fn is_still_writable(fresh: &Object, planned_with: &Object) -> bool {
    fresh.metadata.uid == planned_with.metadata.uid && !fresh.has_paused_annotation() && !fresh.is_terminating()
}
