//! Finds a deployment's pool file: in our chart's Secret, else by its label, else in its Helm release, else nowhere.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::json;
use talos_config::text::syntax;

use super::cozystack;
use super::helm::{self, Release};
use crate::agent::managed::{self, FLEET_LABEL, OwnFile};
use crate::diagnose::Subject;
use crate::kube::{Api, ApiError, Objects};
use crate::pool;
use crate::pool::render::{CLUSTER_LABEL, POOL_LABEL};
use crate::pool::{InvalidPool, Overrides, Pool, Source};
use crate::support::failure::{Failure, Problem};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// Every release of our chart sets this label. A ConfigMap in which 0.2.0 stored a pool file has it too.
pub const OUR_LABEL: (&str, &str) = ("app.kubernetes.io/name", "talos-reconcile");
const NO_FILE: &str = "no usable pool file was found, so only the address, the CAs and the tokens are compared";

/// A pool file that our chart has stored, before it is loaded.
struct Holder {
    source: Source,
    /// Its cluster and its pool.
    labels: Option<(String, String)>,
    created: Option<Timestamp>,
}

impl Holder {
    fn of(collection: &Target, object: &Object) -> Option<Self> {
        let target = collection.kind.named(&collection.namespace, &object.name_any());
        let label = |key: &str| object.label(key).map(str::to_owned);
        Some(Self {
            source: Source::from_object(&target, object)?,
            labels: label(CLUSTER_LABEL).zip(label(POOL_LABEL)),
            created: object.creation_timestamp().map(|time| time.0),
        })
    }

    /// A file names its deployment, or else that has the default name, which ends in the pool's.
    fn may_be_for(&self, deployment: &str) -> bool {
        let (Some((cluster, pool)), Ok(text)) = (&self.labels, &self.source.text) else {
            return true;
        };
        let release = deployment.strip_suffix(&format!("-{pool}"));
        let names_release =
            |release: &str| release == cluster || text.contains(release.trim_start_matches("kubernetes-"));
        text.contains(deployment) || release.is_some_and(names_release)
    }
}

/// A pool file, and what came of loading it.
struct Found {
    /// `None` for a file that was made of a Helm release's values.
    holder: Option<Target>,
    source: Source,
    pool: Result<Pool, Box<InvalidPool>>,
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
    /// For a namespace in which our chart is known to have stored none.
    pub fn none_in(namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            stored: HashMap::new(),
            releases: HashMap::new(),
            refusals: Vec::new(),
        }
    }

    /// Loads the files that our chart has stored: all of the namespace's, or `only` those that may be one deployment's.
    pub async fn read(api: &Api, namespace: &str, only: Option<&str>) -> Self {
        let mut files = Self::none_in(namespace);
        let list = async |all: Target| {
            let if_wanted = |object: &Object| {
                let holder = Holder::of(&all, object).filter(|_| object.label(FLEET_LABEL).is_none())?;
                only.is_none_or(|deployment| holder.may_be_for(deployment))
                    .then_some(holder)
            };
            api.list(&all, &format!("{}={}", OUR_LABEL.0, OUR_LABEL.1), if_wanted)
                .await
        };
        // Of several for one pool, a Secret wins over a ConfigMap, and else the newest.
        for listed in join_all([&kinds::CONFIG_MAP, &kinds::SECRET].map(|kind| list(kind.all_in(namespace)))).await {
            match listed {
                Ok(mut holders) => {
                    holders.sort_by_key(|holder| holder.created);
                    for holder in holders {
                        files.add(holder);
                    }
                }
                Err(error) => files.refusals.push(error),
            }
        }
        files
    }

    /// Reads the Helm releases of those `deployments` that have no stored file.
    pub async fn read_releases(&mut self, api: &Api, deployments: &[Object]) {
        let mut release_names = BTreeSet::new();
        for deployment in deployments {
            let is_stored = self.stored.contains_key(&deployment.name_any()) || managed::is_labelled(deployment);
            // The name goes into a selector, which any other text could break.
            if let Some(name) = helm::release_of(deployment)
                && syntax::object_name(name).is_ok()
                && !is_stored
            {
                release_names.insert(name);
            }
        }
        match helm::read(api, &self.namespace, &release_names).await {
            Ok(releases) => self.releases = releases,
            Err(error) => self.refusals.push(error),
        }
    }

    fn add(&mut self, Holder { mut source, labels, .. }: Holder) {
        // A walk through the fleet follows no changes.
        let holder = source.holder.take();
        let pool = self.load(&source, Overrides::default());
        let deployment = match (&pool, labels) {
            (Ok(pool), _) => pool.names.machine_deployment.name.clone(),
            (Err(_), Some((cluster, pool))) => format!("{cluster}-{pool}"),
            (Err(_), None) => return,
        };
        self.stored.insert(deployment, Found { holder, source, pool });
    }

    /// The object in which our chart keeps this deployment's pool file, if any. Fails if that cannot be told.
    pub fn holder_of(&self, deployment: &str) -> Result<Option<Target>, Failure> {
        // A Secret that could not be listed might supersede a ConfigMap that could.
        if let Some(refusal) = self.refusals.first() {
            return Err(refusal.clone().into());
        }
        Ok(self.stored.get(deployment).and_then(|found| found.holder.clone()))
    }

    fn load(&self, source: &Source, mut flags: Overrides) -> Result<Pool, Box<InvalidPool>> {
        flags.namespace = Some(self.namespace.clone());
        pool::load(std::slice::from_ref(source), &flags, &|_| self.namespace.clone())
    }

    /// The pool of `deployment`, under the template's name in its `configRef`. Fails only if its names are invalid.
    ///
    /// If it is labelled, `own` takes the place of the pool file of the agent that serves it.
    pub async fn subject_of(
        &mut self,
        api: &Api,
        deployment: &Object,
        own: Option<&OwnFile>,
        objects: &mut Objects,
    ) -> Result<Subject, Failure> {
        let mut found = self.find_stored(deployment);
        let mut errors = Vec::new();
        if found.is_none() && managed::is_labelled(deployment) {
            match Box::pin(labelled_subject(api, deployment, own, objects)).await {
                Ok(subject) => return Ok(subject),
                Err(failure) => errors.push(failure),
            }
        } else if found.is_none() {
            found = self.find_in_release(api, deployment, objects).await;
        }
        match found {
            Some(Found {
                source, pool: Ok(pool), ..
            }) => {
                let mut subject = Subject::given(pool);
                subject.origin = Some(format!("the pool file is from {}", source.name));
                if managed::is_labelled(deployment) {
                    subject.pool.warnings.push(left_to_release(&source.name));
                }
                return Ok(subject);
            }
            Some(Found { pool: Err(invalid), .. }) => errors.push(invalid.failure),
            None => {
                for refusal in &self.refusals {
                    errors.push(refusal.clone().into());
                }
                if let Some(Err(unreadable)) = self.release_of(deployment) {
                    errors.push(unreadable.clone());
                }
            }
        }

        let guessed = self.guess(api, deployment, objects).await;
        Ok(Subject {
            pool: guessed?,
            has_file: false,
            origin: Some(NO_FILE.to_owned()),
            errors,
            may_have_hashed_name: false,
            own_file: None,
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
            pool.warnings.push(Problem::new(problem, "set template.name to match"));
        }
        Some(found)
    }

    fn release_of(&self, deployment: &Object) -> Option<&Result<Release, Failure>> {
        self.releases.get(helm::release_of(deployment)?)
    }

    async fn find_in_release(&self, api: &Api, deployment: &Object, objects: &mut Objects) -> Option<Found> {
        let name = helm::release_of(deployment)?;
        let release = self.release_of(deployment)?.as_ref().ok()?;
        let file = cozystack::pool_file(api, release, deployment, objects).await?;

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
    async fn guess(&self, api: &Api, deployment: &Object, objects: &mut Objects) -> Result<Pool, Box<InvalidPool>> {
        let cluster_name = deployment.cluster_name();
        let cluster = kinds::CLUSTER.named(&self.namespace, cluster_name);
        objects.read(api, [cluster.clone()]).await;
        // If that failed, the check reports it.
        let names = managed::names_of(deployment, objects.present(&cluster));
        let no_size = Source::new("", Ok(json!({"instanceType": ""}).to_string()));
        let mut pool = pool::load(&[names, no_size], &Overrides::default(), &|_| self.namespace.clone())?;
        let referred = objects
            .present(&cluster)
            .and_then(|cluster| cluster.referred("/spec/controlPlaneRef"));
        if let Some(other) = referred.filter(|target| target.kind.name != kinds::CONTROL_PLANE.name) {
            pool.names.control_plane = other;
            pool.names.kubernetes_ca.name = format!("{cluster_name}-ca");
        }
        Ok(pool)
    }
}

async fn labelled_subject(
    api: &Api,
    deployment: &Object,
    own: Option<&OwnFile>,
    objects: &mut Objects,
) -> Result<Subject, Failure> {
    let own = match own {
        Some(own) => own.clone(),
        None => OwnFile::of_claimant(api, deployment, objects).await?,
    };
    let target = kinds::MACHINE_DEPLOYMENT.named(&deployment.namespace().unwrap_or_default(), &deployment.name_any());
    let settings = managed::read(api, &target, &own, objects).await?;
    let mut subject = Subject::given(settings.load()?);
    subject.origin = Some(settings.origin());
    subject.own_file = Some(own);
    Ok(subject)
}

/// What to say of a labelled pool for which our chart has stored a pool file in `holder`.
pub fn left_to_release(holder: &str) -> Problem {
    Problem::new(
        format!("the deployment is labelled, but is left to the release of our chart that keeps {holder}"),
        "uninstall that release, or remove the label",
    )
}

fn with_template(deployment: &Object) -> Overrides {
    Overrides {
        template_name: deployment.talos_template().map(str::to_owned),
        ..Overrides::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::assert_rows;

    #[test]
    fn only_a_file_that_may_be_a_deployments_is_loaded_for_it() {
        let rows = [
            ("by its labels", ("kubernetes-demo", "md0"), "cluster: demo", true),
            ("by a Cluster of another name", ("prod", "md0"), "cluster: demo", true),
            (
                "by name",
                ("prod", "a"),
                "sources: {machineDeployment: kubernetes-demo-md0}",
                true,
            ),
            ("another pool's", ("kubernetes-demo", "md1"), "cluster: demo", false),
            ("another cluster's", ("kubernetes-prod", "md0"), "cluster: prod", false),
        ];
        assert_rows(rows.map(|(name, (cluster, pool), text, expected)| {
            let holder = Holder {
                source: Source::new(name, Ok(text.to_owned())),
                labels: Some((cluster.to_owned(), pool.to_owned())),
                created: None,
            };
            (name, holder.may_be_for("kubernetes-demo-md0"), expected)
        }));
    }
}
