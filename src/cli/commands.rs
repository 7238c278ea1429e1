//! The smaller commands, each a thin driver over the same steps.

use jiff::Timestamp;
use talos_config::yaml;
use tracing::Instrument;

use super::args::{Output, PermissionsArgs, RenderArgs, Rendering};
use super::output;
use super::session::Session;
use crate::agent::gather::{self, Facts, ObjectFiles};
use crate::agent::permissions::{self, Rule};
use crate::kube::Objects;
use crate::pool;
use crate::pool::Pool;
use crate::support::failure::Failure;
use crate::support::{kinds, logging};

/// Prints the template with its secrets, from the cluster's objects or from files.
pub async fn render(args: &RenderArgs) -> Result<(), Failure> {
    let mut session = Session::new(&args.common).await;
    let mut labelled = None;
    if let Some(name) = &args.name {
        labelled = session.find(&session.reader()?, name).await?;
    }
    if args.objects.is_empty() {
        let (pool, api) = match labelled {
            Some(subject) => (subject.pool, session.reader()?),
            None => session.pool_and_reader().await?,
        };
        let span = logging::pool_span(&pool.names.machine_deployment);
        let mut objects = Objects::default();
        gather::read(&api, &pool, &mut objects).instrument(span).await;
        return print_rendered(args, &pool, &objects, &api.version(&kinds::TEMPLATE));
    }
    let files = ObjectFiles::read(&args.objects)?;
    let namespace_of = |control_plane: &str| {
        files
            .namespace_of(control_plane)
            .unwrap_or_else(|| session.default_namespace())
    };
    let pool = pool::load(&session.sources, &args.common.overrides(), &namespace_of);
    let pool = pool?;
    print_rendered(args, &pool, &files.objects_of(&pool), files.template_version())
}

fn print_rendered(args: &RenderArgs, pool: &Pool, objects: &Objects, template_version: &str) -> Result<(), Failure> {
    let _in_span = logging::pool_span(&pool.names.machine_deployment).entered();
    let facts = Facts::of(pool, objects, Timestamp::now());
    let inputs = match facts.inputs() {
        Ok(inputs) => inputs,
        Err(error) if args.objects.is_empty() => return Err(error),
        Err(error) => return Err(error.context("in the objects files")),
    };
    for warning in pool.warnings.iter().chain(&facts.warnings()) {
        tracing::warn!("{warning}");
    }
    let desired = pool::render::render(pool, &inputs)?;
    for warning in &desired.warnings {
        tracing::warn!("{warning}");
    }
    match args.output {
        Rendering::Template => output::print(&yaml::to_readable(&desired.manifest(template_version))),
        Rendering::Json => output::print_json(&desired.manifest(template_version)),
        Rendering::Merged => {
            let documents = pool::render::merged_documents(pool, &inputs)?;
            output::print(&yaml::to_documents(&documents));
        }
        Rendering::Machineconfig => {
            if !pool.patches.is_empty() {
                tracing::warn!(
                    "talos.patches are not merged into this output; `-o merged` shows them as a node gets them"
                );
            }
            output::print(desired.spec["data"].as_str().unwrap_or_default());
        }
    }
    Ok(())
}

/// Prints the RBAC rules that the pool needs. It asks a cluster only for a pool file that is stored there.
pub async fn permissions(args: &PermissionsArgs) -> Result<(), Failure> {
    let rules = rules_for(args).await?;
    match args.output {
        Output::Json => output::print_json(&rules.iter().map(Rule::to_json).collect()),
        Output::Text => {
            for rule in &rules {
                output::print_line(&rule.to_string());
            }
        }
    }
    Ok(())
}

async fn rules_for(args: &PermissionsArgs) -> Result<Vec<Rule>, Failure> {
    if args.fleet {
        let namespace = args.common.connection.namespace.as_deref();
        return Ok(permissions::to_read_fleet(namespace.unwrap_or_default()));
    }
    let mut session = Session::new(&args.common).await;
    session.read_stored_file(&session.reader(), false).await?;
    let pool = session.pool()?;
    Ok(if args.check {
        permissions::to_check(&pool)
    } else {
        permissions::to_reconcile(&pool)
    })
}
