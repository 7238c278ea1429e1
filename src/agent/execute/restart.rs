//! Restarts trustd.

use serde_json::Value;

use super::{Change, Writer};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// Sends the `patch` that changes the annotation of the control plane's Pods.
///
/// Returns a refusal, which need not hold back the writes after it. Fails only to have the run read again.
pub async fn write(writer: &mut Writer<'_>, patch: &Value, control_plane: &Object) -> Result<Option<Failure>, Failure> {
    let target = &writer.names.control_plane;
    let Err(mut failure) = writer.patch(target, patch, control_plane).await else {
        writer.record(Change::RestartTrustd(target.clone()));
        return Ok(None);
    };
    if failure.is_to_read_again() {
        return Err(failure);
    }
    if failure.reason == Reason::Forbidden {
        failure.problem.fix = format!("grant that rule, or restart it yourself: {}", command(target, patch));
    }
    Ok(Some(failure))
}

fn command(control_plane: &Target, patch: &Value) -> String {
    let Target { kind, namespace, name } = control_plane;
    format!(
        "kubectl -n {namespace} patch {} {name} --type merge -p '{patch}'",
        kind.plural
    )
}
