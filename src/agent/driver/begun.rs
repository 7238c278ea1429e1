//! Sees whether Cluster API acts on a rollout's trigger.

use std::time::Duration;

use crate::agent::plan::rollout;
use crate::kube::Api;
use crate::support::failure::Problem;
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// A controller that is running acts within a fraction of this.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Waits a moment for the new `MachineSet`. The trigger is stored, so the rollout is not lost if none comes.
pub async fn until_begun(api: &Api, target: &Target, before: &Object) -> Result<(), Problem> {
    let not_begun = |why: &str, fix: &str| {
        Err(Problem::new(
            format!("the rollout of {target} has not begun: {why}"),
            fix,
        ))
    };
    let check_controller = "check that Cluster API's controller runs, and the deployment's conditions";
    if *before.at("/spec/paused") == true {
        return not_begun("it is paused", "set its spec.paused to false, and it will");
    }
    let Some(old_revision) = rollout::revision(before) else {
        return not_begun("Cluster API has never made a MachineSet for it", check_controller);
    };

    let has_begun = |now: Option<&Object>| now.and_then(rollout::revision).is_some_and(|new| new != old_revision);
    match api
        .deadline
        .restarted(TIMEOUT)
        .run(api.watch_until(target, has_begun))
        .await
    {
        Ok(Some(Ok(()))) => Ok(()),
        Ok(Some(Err(error))) => not_begun(&format!("that could not be seen: {error}"), check_controller),
        Ok(None) => not_begun(&format!("no new MachineSet appeared in {TIMEOUT:?}"), check_controller),
        Err(_) => not_begun(
            "a signal ended the wait for it",
            "nothing is needed, since its trigger is stored",
        ),
    }
}
