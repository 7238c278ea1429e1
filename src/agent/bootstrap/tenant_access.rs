//! Connects to the tenant cluster with a kubeconfig that is treated as data.

use kube::config::Kubeconfig;

use crate::agent::gather::FROM_KAMAJI;
use crate::kube::{Api, Objects, connect};
use crate::pool::AdminKubeconfig;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::Fields;

/// A tenant's admin decides what it answers. A page of fifty large Pods has about a megabyte.
const LARGEST_ANSWER: usize = 8 * 1024 * 1024;

/// The tenant's admin kubeconfig. Fails, as worth waiting for, until Kamaji has written it.
fn kubeconfig_text(place: &AdminKubeconfig, objects: &Objects) -> Result<String, Failure> {
    let AdminKubeconfig { secret: target, key } = place;
    let text = objects
        .required(target, FROM_KAMAJI)?
        .secret_text(key)
        .unwrap_or_default();
    if text.is_empty() {
        let fix = "wait for Kamaji, or name another in sources.adminKubeconfigKey";
        return Err(Reason::Waiting.because(format!("{target} has no key {key}"), fix));
    }
    Ok(text)
}

/// A client for the tenant, under the same deadline and dry-run setting as `management`.
///
/// Fails if the kubeconfig is missing or broken, or would run a program or read a file.
pub async fn connect(management: &Api, place: &AdminKubeconfig, objects: &Objects) -> Result<Api, Failure> {
    connect_with(management, &place.secret, &kubeconfig_text(place, objects)?).await
}

/// As [`connect`], with the `text` of any key of any Secret.
pub async fn connect_with(management: &Api, secret: &Target, text: &str) -> Result<Api, Failure> {
    let refused = |why: &str| {
        Reason::UnusableInput.because(
            format!("the kubeconfig in {secret} is refused: {why}"),
            "use one with its CA and credentials inline, as Kamaji writes it",
        )
    };
    let kubeconfig = Kubeconfig::from_yaml(text).map_err(|error| refused(&connect::explain(&error)))?;
    if let Some(field) = field_that_reaches_outside(&kubeconfig) {
        let why = format!("it has {field}, which would run a program or read a file in this Pod");
        return Err(refused(&why));
    }
    let config = connect::select(kubeconfig, None).await;
    let config = config.map_err(|error| refused(&connect::explain(&error)))?;
    let transport = connect::transport(config, LARGEST_ANSWER).map_err(|failure| refused(&failure.problem.cause))?;
    Ok(Api::new(transport, management.deadline.clone(), management.dry_run))
}

/// Whoever can write that Secret must not gain our Pod's files or processes by it.
fn field_that_reaches_outside(kubeconfig: &Kubeconfig) -> Option<&'static str> {
    for user in kubeconfig
        .auth_infos
        .iter()
        .filter_map(|named| named.auth_info.as_ref())
    {
        let fields = [
            ("exec", user.exec.is_some()),
            ("auth-provider", user.auth_provider.is_some()),
            ("tokenFile", user.token_file.is_some()),
            ("client-certificate", user.client_certificate.is_some()),
            ("client-key", user.client_key.is_some()),
        ];
        for (field, is_set) in fields {
            if is_set {
                return Some(field);
            }
        }
    }
    for cluster in kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref()) {
        if cluster.certificate_authority.is_some() {
            return Some("certificate-authority");
        }
    }
    None
}
