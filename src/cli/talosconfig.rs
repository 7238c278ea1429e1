//! `talosconfig`: a short-lived login for talosctl on a pool's workers. It stores nothing in the cluster.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::json;
use talos_config::yaml;

use super::args::TalosconfigArgs;
use super::output::print_line;
use super::session::Session;
use crate::agent::bootstrap::issue;
use crate::agent::gather;
use crate::diagnose::fleet;
use crate::kube::{Api, ApiError, Objects};
use crate::pool::Names;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds;
use crate::support::object::{Fields, Object};
use crate::support::secrets::printable;

/// Writes the file, and says how to use it.
pub async fn talosconfig(args: &TalosconfigArgs) -> Result<(), Failure> {
    let mut session = Session::new(&args.common).await;
    let (pool, api) = if let Some(name) = &args.name {
        let api = session.reader()?;
        (fleet::find(&api, &session.namespace(), name, None).await?.pool, api)
    } else {
        session.pool_and_reader().await?
    };
    let names = &pool.names;
    let now = Timestamp::now();

    let mut objects = Objects::default();
    objects.read(&api, [names.talos_ca.clone()]).await;
    let ca = gather::talos_ca(&pool, &objects, now)?;
    let signer = &ca.certificates[0];
    let signing_key = gather::signing_key(&pool, &objects, signer, now)?;
    let endpoints = addresses_of_machines(&api, names).await?;

    // Each role may do all that the one before it may.
    let role = args.roles.iter().max().expect("--roles has a default").name();
    let end = now
        .checked_add(args.ttl)
        .unwrap_or(Timestamp::MAX)
        .min(signer.not_after);
    let (certificate, key) = issue::client(role, end, signer, &signing_key, now).map_err(|error| {
        Reason::UnusableInput.because(
            format!("cannot issue a certificate: {error}"),
            "check this machine's clock",
        )
    })?;

    let context = &names.machine_deployment.name;
    let login = json!({
        "endpoints": endpoints,
        "ca": ca.base64,
        "crt": BASE64_STANDARD.encode(certificate),
        "key": BASE64_STANDARD.encode(key),
    });
    let config = json!({"context": context, "contexts": {context: login}});
    write_private_file(&args.output_file, &yaml::to_config(&config))?;

    let file = args.output_file.display();
    print_line(&printable(&format!(
        "wrote {file}, which has the role {role} until {end:.0}"
    )));
    // A worker forwards no request, so it must be the endpoint as well as the node.
    let address = endpoints.first().map_or("ADDRESS", String::as_str);
    print_line(&printable(&format!(
        "talosctl --talosconfig {file} -e {address} -n {address} services"
    )));
    if endpoints.is_empty() {
        tracing::warn!(
            "no Machine of {} has an address yet, so the file has no endpoints",
            names.machine_deployment
        );
    }
    Ok(())
}

/// One for each Machine that has any: its internal address, else its external one.
async fn addresses_of_machines(api: &Api, names: &Names) -> Result<Vec<String>, ApiError> {
    let address_of = |machine: &Object| {
        let addresses = machine.items("/status/addresses");
        let of_type = |wanted: &str| addresses.iter().find(|address| address["type"] == wanted);
        let address = of_type("InternalIP").or(of_type("ExternalIP"))?;
        Some(address["address"].as_str()?.to_owned())
    };
    api.list(
        &kinds::MACHINE.all_in(&names.namespace),
        &names.machine_selector(),
        address_of,
    )
    .await
}

fn write_private_file(path: &Path, text: &str) -> Result<(), Failure> {
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| {
            let problem = format!("cannot create {}: {error}", path.display());
            Reason::BadUsage.because(problem, "name a new file with --output-file")
        })
}
