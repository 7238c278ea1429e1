//! A labelled pool's settings: its names, the agent's own pool file, the Cluster's and the deployment's, in that order.

use kube::ResourceExt;
use serde_json::json;
use talos_config::text::syntax;

use super::{OwnFile, size};
use crate::kube::{Api, Objects};
use crate::pool::{self, InvalidPool, Names, Overrides, Pool, Source};
use crate::support::certificate::sha256_hex;
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::{self, Kind, Target};
use crate::support::object::{Fields, Object};

/// The annotations by which a Cluster or a deployment names its pool file. If it has both, the Secret's wins.
const NAMING_A_FILE: [(&str, &Kind); 2] = [
    ("talos-reconcile/config-map", &kinds::CONFIG_MAP),
    ("talos-reconcile/secret", &kinds::SECRET),
];

/// All that one pool is loaded from.
#[derive(Clone, PartialEq, Eq)]
pub struct Settings {
    names: Source,
    of_agent: Vec<Source>,
    /// Whoever may write in the pool's namespace may have written these.
    of_namespace: Vec<Source>,
}

impl Settings {
    /// Fails if the Cluster, or a file that is named, is missing, or if the pool is not Kamaji's and Talos's.
    pub async fn read(api: &Api, deployment: &Object, own: &OwnFile, objects: &mut Objects) -> Result<Self, Failure> {
        let namespace = deployment.namespace().unwrap_or_default();
        let Some(template) = deployment.talos_template() else {
            let problem = format!(
                "the deployment {} refers to no TalosConfigTemplate",
                deployment.name_any()
            );
            return Err(Reason::InvalidPool.because(problem, "correct its configRef, or remove its label"));
        };
        let target = kinds::CLUSTER.named(&namespace, deployment.cluster_name());
        let mut targets = vec![target.clone(), kinds::TEMPLATE.named(&namespace, template)];
        targets.extend(own.holder().cloned());
        objects.read(api, targets).await;

        let cluster = objects.required(&target, "create it")?;
        let kind = cluster.text("/spec/controlPlaneRef/kind");
        if let Some(kind) = kind.filter(|kind| *kind != kinds::CONTROL_PLANE.name) {
            let problem = format!("{target} has a {kind}, and the agent renders only for Kamaji");
            return Err(Reason::InvalidPool.because(problem, "remove the deployment's label"));
        }
        let names = names_of(deployment, Some(cluster));
        let mut holders = holders_named_by(cluster)?;
        holders.extend(holders_named_by(deployment)?);
        objects.read(api, holders.clone()).await;

        let of_namespace = holders.iter().map(|holder| file_in(holder, objects));
        Ok(Self {
            names,
            of_agent: match own {
                OwnFile::Given(sources) => sources.clone(),
                OwnFile::Stored(holder) => vec![file_in(holder, objects)?],
            },
            of_namespace: of_namespace.collect::<Result<_, _>>()?,
        })
    }

    /// Whether both are for the same objects.
    pub fn has_names_of(&self, other: &Self) -> bool {
        self.names == other.names
    }

    /// Where they came from, in words.
    pub fn origin(&self) -> String {
        let files: Vec<&str> = self
            .of_agent
            .iter()
            .chain(&self.of_namespace)
            .map(|file| file.name.as_str())
            .collect();
        if files.is_empty() {
            return "the deployment is labelled, and has no pool file".to_owned();
        }
        format!("the pool file is from {}", files.join(", "))
    }

    /// Fails as any pool file does, if they are too large, and if a file names what is not this pool's.
    pub fn load(&self) -> Result<Pool, Box<InvalidPool>> {
        let referred = self.load_with(&[])?.names;
        let invalid = |failure: Failure| {
            Box::new(InvalidPool {
                failure,
                template: Some(referred.template.clone()),
            })
        };
        let files = [self.of_agent.as_slice(), &self.of_namespace].concat();
        size::check(&files).map_err(invalid)?;
        let pool = self.load_with(&files)?;

        let mut problems = departures(&pool.names, &referred);
        let dns = &pool.names.dns;
        let is_agents_choice = || self.load_with(&self.of_agent).is_ok_and(|pool| pool.names.dns == *dns);
        if dns.namespace != referred.namespace && *dns != referred.dns && !is_agents_choice() {
            problems.push(Problem::new(
                format!("sources: {dns} is outside the pool's namespace"),
                "name it in the agent's own pool file, or set network.nameservers",
            ));
        }
        Reason::InvalidPool.unless_none(problems).map_err(invalid)?;
        Ok(pool)
    }

    fn load_with(&self, files: &[Source]) -> Result<Pool, Box<InvalidPool>> {
        let sources = [std::slice::from_ref(&self.names), files].concat();
        pool::load(&sources, &Overrides::default(), &|_| String::new())
    }
}

/// A pool file with the names that a deployment and its Cluster refer to. Every other object has Cozystack's name.
pub fn names_of(deployment: &Object, cluster: Option<&Object>) -> Source {
    let name = deployment.name_any();
    let cluster_name = deployment.cluster_name();
    let control_plane = cluster.and_then(|cluster| cluster.text("/spec/controlPlaneRef/name"));
    let control_plane = control_plane.unwrap_or(cluster_name);

    let values = json!({
        "namespace": deployment.namespace(),
        "cluster": cluster_name.strip_prefix("kubernetes-").unwrap_or(cluster_name),
        "clusterReleaseName": syntax::label(control_plane).as_deref().unwrap_or(cluster_name),
        "pool": pool_name(deployment),
        "template": {"name": deployment.talos_template()},
        "sources": {"cluster": cluster_name, "controlPlane": control_plane, "machineDeployment": name},
    });
    Source::new(&format!("the names of the deployment {name}"), Ok(values.to_string()))
}

/// The deployment's name without its cluster's. It becomes a label, so a digest stands for one that could not.
pub(super) fn pool_name(deployment: &Object) -> String {
    let name = deployment.name_any();
    let prefix = format!("{}-", deployment.cluster_name());
    let pool = syntax::label(name.strip_prefix(&prefix).unwrap_or(&name));
    pool.unwrap_or_else(|_| format!("pool-{:.12}", sha256_hex(name.as_bytes())))
}

/// Each name that a file has made another than the references give.
fn departures(loaded: &Names, referred: &Names) -> Vec<Problem> {
    let names = [
        ("namespace", &loaded.namespace, &referred.namespace),
        ("pool", &loaded.pool, &referred.pool),
        ("template.name", &loaded.template.name, &referred.template.name),
        (
            "sources.cluster",
            &loaded.cluster.by_name.name,
            &referred.cluster.by_name.name,
        ),
        (
            "sources.controlPlane",
            &loaded.control_plane.name,
            &referred.control_plane.name,
        ),
        (
            "sources.machineDeployment",
            &loaded.machine_deployment.name,
            &referred.machine_deployment.name,
        ),
    ];
    let mut problems = Vec::new();
    for (key, given, wanted) in names {
        if given != wanted {
            let cause = format!("{key}: is {given}, but for this labelled deployment it is {wanted}");
            problems.push(Problem::new(cause, "remove that key"));
        }
    }
    problems
}

fn holders_named_by(object: &Object) -> Result<Vec<Target>, Failure> {
    let mut holders = Vec::new();
    for (annotation, kind) in NAMING_A_FILE {
        let Some(name) = object.annotation(annotation) else {
            continue;
        };
        if let Err(why) = syntax::object_name(name) {
            let problem = format!("the annotation {annotation} of {}: {name:?} {why}", object.name_any());
            return Err(Reason::InvalidPool.because(problem, "give the name alone, of an object in the same namespace"));
        }
        holders.push(kind.named(&object.namespace().unwrap_or_default(), name));
    }
    Ok(holders)
}

fn file_in(holder: &Target, objects: &Objects) -> Result<Source, Failure> {
    let fix = "create it, or stop naming it as a pool file";
    let file = Source::from_object(holder, objects.required(holder, fix)?);
    let file = file.ok_or_else(|| Reason::Waiting.because(format!("{holder} is being deleted"), fix))?;
    // Every pass reads all the layers anew, so the driver need follow none.
    Ok(Source::new(&file.name, file.text))
}
