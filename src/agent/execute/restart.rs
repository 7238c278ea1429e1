//! Restarts trustd.

use serde_json::Value;

use super::{Change, Writer};
use crate::client::Stop;
use crate::support::failure::Reason;
use crate::support::kinds::Target;
use crate::support::object::Object;

/// Sends the `patch` that changes the annotation of the control plane's Pods.
pub async fn write(writer: &mut Writer<'_>, patch: &Value, control_plane: &Object) -> Result<(), Stop> {
    let target = &writer.names.control_plane;
    match writer.patch(target, patch, control_plane).await {
        Ok(()) => writer.record(Change::RestartTrustd(target.clone())),
        Err(Stop::Failed(mut failure)) => {
            if failure.reason == Reason::Forbidden {
                failure.advice.fix = format!("grant that rule, or restart it yourself: {}", command(target, patch));
            }
            return Err(failure
                .context("trustd was not restarted, so any rollout is held")
                .into());
        }
        Err(read_again) => return Err(read_again),
    }
    Ok(())
}

fn command(control_plane: &Target, patch: &Value) -> String {
    let Target { kind, namespace, name } = control_plane;
    format!(
        "kubectl -n {namespace} patch {} {name} --type merge -p '{patch}'",
        kind.plural
    )
}
