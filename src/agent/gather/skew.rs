//! Whether the pool's kubelet may join its control plane.

use talos_config::version::Version;

use crate::pool::{Kubelet, Pool};
use crate::support::failure::{Failure, Problem, Reason, Retry};
use crate::support::object::{Fields, Object};

/// How many minors Kubernetes lets a kubelet trail its apiserver.
pub const KUBELET_LAG: u32 = 3;

/// Fails if the kubelet does not fit the version that the control plane is meant to run.
pub fn check(pool: &Pool, kubelet: &Kubelet, control_plane: &Object) -> Result<(), Failure> {
    let Some(server) = wanted_version(control_plane) else {
        return Ok(());
    };
    let target = &pool.names.control_plane;
    let Kubelet {
        version: kubelet,
        setting,
        ..
    } = kubelet;
    if kubelet.minor > server.minor {
        let problem = format!("kubelet {kubelet} is ahead of {target} at {server}");
        let fix = format!("upgrade the control plane first, or lower {setting}");
        // One commit may raise both, and the control plane's release land a moment later.
        let retry = if kubelet.minor == server.minor + 1 {
            Retry::OnChange
        } else {
            Retry::Never
        };
        return Err(Reason::VersionSkew.because(problem, fix).retried(retry));
    }
    if server.minor - kubelet.minor > KUBELET_LAG {
        let problem = format!("kubelet {kubelet} is more than three minors behind {target} at {server}");
        return Err(Reason::VersionSkew.because(problem, format!("raise {setting}")));
    }
    Ok(())
}

/// The wait for a control plane whose spec allows the kubelet, but which still runs an older minor.
pub fn unfinished_upgrade(pool: &Pool, kubelet: &Version, control_plane: &Object) -> Option<Failure> {
    let wanted = wanted_version(control_plane)?;
    let running = Version::release_of(control_plane.text("/status/version")?)?;

    if kubelet.minor <= running.minor || kubelet.minor > wanted.minor {
        return None;
    }
    let target = &pool.names.control_plane;
    Some(Reason::Waiting.because(
        format!("{target} is still upgrading from {running} to {wanted}, and kubelet {kubelet} would be ahead of it"),
        "let it finish, or check its conditions",
    ))
}

/// The warning for a control plane whose version cannot be read.
pub fn warn_if_unchecked(pool: &Pool, control_plane: &Object) -> Option<Problem> {
    let target = &pool.names.control_plane;
    let text = control_plane.text("/spec/version").unwrap_or_default();
    let problem = format!("{target} has the version {text:?}, so the kubelet's skew is unchecked");
    wanted_version(control_plane)
        .is_none()
        .then(|| Problem::new(problem, "set its spec.version like v1.35.6"))
}

fn wanted_version(control_plane: &Object) -> Option<Version> {
    Version::release_of(control_plane.text("/spec/version")?)
}
