//! Finds a deployment's pool file: in our chart's Secret, else in its Helm release, else nowhere.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use kube::ResourceExt;
use serde_json::json;

use super::cozystack;
use super::helm::{self, Release};
use crate::client::{Api, ApiError};
use crate::commands::check::Subject;
use crate::config;
use crate::config::pool::{InvalidPool, Overrides, Pool, Source};
use crate::config::render::{CLUSTER_LABEL, POOL_LABEL};
use crate::config::scalars;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::{self, Kind, Target};
use crate::support::object::{Fields, Object};

/// Every release of our chart sets this label. Up to 0.2.0 it kept the pool file in a ConfigMap.
const OUR_OBJECTS: &str = "app.kubernetes.io/name=talos-reconcile";
const NO_FILE: &str = "no usable pool file was found, so only the address, the CAs and the tokens are compared";

/// A pool file, and what came of loading it.
struct Found {
    /// `None` for a file that was made of a Helm release's values.
    holder: Option<Target>,
    source: Source,
    pool: Result<Pool, InvalidPool>,
}

/// The places in one namespace where the files of some deployments may be.
pub struct PoolFiles {
    namespace: String,
    /// By the name of the deployment.
    stored: HashMap<String, Found>,
    releases: HashMap<String, Result<Release, Failure>>,
    /// The places that could not be read.
    refusals: Vec<ApiError>,
}

impl PoolFiles {
    /// Reads the releases only of those `deployments` that have no stored file.
    pub async fn read(api: &Api, namespace: &str, deployments: &[Object]) -> Self {
        let mut files = Self {
            namespace: namespace.to_owned(),
            stored: HashMap::new(),
            releases: HashMap::new(),
            refusals: Vec::new(),
        };
        let holders = [&kinds::CONFIG_MAP, &kinds::SECRET].map(|kind| kind.all_in(namespace));
        let lists = holders
            .iter()
            .map(|all| api.list(all, OUR_OBJECTS, |object| Some(object.clone())));
        for (all, listed) in holders.iter().zip(join_all(lists).await) {
            match listed {
                Ok(objects) => files.add_holders(all.kind, objects),
                Err(error) => files.refusals.push(error),
            }
        }

        let mut release_names = BTreeSet::new();
        for deployment in deployments {
            let is_stored = files.stored.contains_key(&deployment.name_any());
            // The name goes into a selector, which any other text could break.
            if let Some(name) = helm::release_of(deployment)
                && scalars::object_name(name).is_ok()
                && !is_stored
            {
                release_names.insert(name);
            }
        }
        match helm::read(api, namespace, &release_names).await {
            Ok(releases) => files.releases = releases,
            Err(error) => files.refusals.push(error),
        }
        files
    }

    fn add_holders(&mut self, kind: &'static Kind, mut holders: Vec<Object>) {
        // Of several for one pool, the last wins. Release 0.1.0 set no pool label, and could leave old ones behind.
        holders.sort_by_key(|object| (object.label(POOL_LABEL).is_some(), object.creation_timestamp()));
        for object in holders {
            let target = kind.named(&self.namespace, &object.name_any());
            let Some(mut source) = Source::from_object(&target, &object) else {
                continue;
            };
            // A walk through the fleet follows no changes.
            let holder = source.holder.take();
            let pool = self.load(&source, Overrides::default());
            let deployment = match (&pool, object.label(CLUSTER_LABEL), object.label(POOL_LABEL)) {
                (Ok(pool), _, _) => pool.names.machine_deployment.name.clone(),
                (Err(_), Some(cluster), Some(pool)) => format!("{cluster}-{pool}"),
                (Err(_), _, _) => continue,
            };
            self.stored.insert(deployment, Found { holder, source, pool });
        }
    }

    /// The object in which our chart keeps this deployment's pool file. Fails if there is none to be seen.
    pub fn holder_of(&self, deployment: &str) -> Result<Target, Failure> {
        // A Secret that could not be listed might supersede a ConfigMap that could.
        if let Some(refusal) = self.refusals.first() {
            return Err(refusal.clone().into());
        }
        let holder = self.stored.get(deployment).and_then(|found| found.holder.clone());
        holder.ok_or_else(|| {
            let problem = format!("our chart has stored no pool file for {}/{deployment}", self.namespace);
            Reason::BadUsage.because(
                problem,
                "pass one with -f, or list the pools: talos-reconcile status -A",
            )
        })
    }

    fn load(&self, source: &Source, mut flags: Overrides) -> Result<Pool, InvalidPool> {
        flags.namespace = Some(self.namespace.clone());
        config::load(std::slice::from_ref(source), &flags, &|_| self.namespace.clone())
    }

    /// The pool of `deployment`, under the template's name in its `configRef`. Fails only if its names are invalid.
    pub async fn subject_of(&mut self, api: &Api, deployment: &Object) -> Result<Subject, Failure> {
        let mut found = self.find_stored(deployment);
        if found.is_none() {
            found = self.find_in_release(api, deployment).await;
        }

        let mut errors = Vec::new();
        match found {
            Some(Found {
                source, pool: Ok(pool), ..
            }) => {
                let mut subject = Subject::given(pool);
                subject.origin = Some(format!("the pool file is from {}", source.name));
                return Ok(subject);
            }
            Some(Found { pool: Err(invalid), .. }) => {
                for error in invalid.errors {
                    errors.push(Reason::InvalidPool.because(error, ""));
                }
            }
            None => {
                for refusal in &self.refusals {
                    errors.push(refusal.clone().into());
                }
                if let Some(Err(unreadable)) = self.release_of(deployment) {
                    errors.push(unreadable.clone());
                }
            }
        }

        let guessed = self.guess(api, deployment).await;
        Ok(Subject {
            pool: guessed.map_err(|invalid| invalid.failure())?,
            has_file: false,
            origin: Some(NO_FILE.to_owned()),
            errors,
        })
    }

    fn find_stored(&mut self, deployment: &Object) -> Option<Found> {
        let in_use = deployment.talos_template()?;
        let mut found = self.stored.remove(&deployment.name_any())?;
        let written = match &found.pool {
            Ok(pool) if pool.names.template.name != in_use => pool.names.template.clone(),
            _ => return Some(found),
        };

        found.pool = self.load(&found.source, with_template(deployment));
        if let Ok(pool) = &mut found.pool {
            let problem = format!("the agent writes {written}, but the deployment refers to {in_use}");
            pool.warnings.push(Advice::new(problem, "set template.name to match"));
        }
        Some(found)
    }

    fn release_of(&self, deployment: &Object) -> Option<&Result<Release, Failure>> {
        self.releases.get(helm::release_of(deployment)?)
    }

    async fn find_in_release(&self, api: &Api, deployment: &Object) -> Option<Found> {
        let name = helm::release_of(deployment)?;
        let release = self.release_of(deployment)?.as_ref().ok()?;
        let file = cozystack::pool_file(api, release, deployment).await?;

        let namespace = &self.namespace;
        let revision = release.revision;
        let origin = format!("the values of the Helm release {namespace}/{name} (revision {revision})");
        let source = Source::new(&origin, file);
        let pool = self.load(&source, with_template(deployment));
        Some(Found {
            holder: None,
            source,
            pool,
        })
    }

    /// A pool that has the deployment's names, and every other object where Cozystack has it.
    async fn guess(&self, api: &Api, deployment: &Object) -> Result<Pool, InvalidPool> {
        let cluster_name = deployment.text("/spec/clusterName").unwrap_or_default();
        let cluster = api.get(&kinds::CLUSTER.named(&self.namespace, cluster_name)).await;
        // The check reads it again, and reports what went wrong.
        let control_plane = match &cluster {
            Ok(Some(cluster)) => cluster.text("/spec/controlPlaneRef/name").unwrap_or(cluster_name),
            Ok(None) | Err(_) => cluster_name,
        };
        let name = deployment.name_any();
        let pool = name.strip_prefix(&format!("{cluster_name}-")).unwrap_or(&name);
        let values = json!({
            "cluster": cluster_name.strip_prefix("kubernetes-").unwrap_or(cluster_name),
            "clusterReleaseName": scalars::label(control_plane).as_deref().unwrap_or(cluster_name),
            "pool": scalars::label(pool).as_deref().unwrap_or("pool"),
            "instanceType": "",
            "sources": {"cluster": cluster_name, "controlPlane": control_plane, "machineDeployment": name},
        });
        let source = Source::new(&format!("the names of the deployment {name}"), Ok(values.to_string()));
        self.load(&source, with_template(deployment))
    }
}

fn with_template(deployment: &Object) -> Overrides {
    Overrides {
        template_name: deployment.talos_template().map(str::to_owned),
        ..Overrides::default()
    }
}
