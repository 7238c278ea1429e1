//! Finds a deployment's pool file: in our chart's `ConfigMap`, else in its Helm release, else nowhere.

use std::collections::{BTreeSet, HashMap};

use kube::ResourceExt;
use serde_json::{Value, json};

use super::helm::{self, Release};
use crate::api::{Api, ApiError, Fields, Object, kinds};
use crate::check::Subject;
use crate::failure::{Advice, Failure, Reason};
use crate::pool::{InvalidPool, Overrides, Pool, Source, scalars};
use crate::render::{CLUSTER_LABEL, POOL_LABEL};

/// Release 0.1.0 of the chart set this label too.
const OUR_CONFIG_MAPS: &str = "app.kubernetes.io/name=talos-reconcile";
/// A tenant can set these in Cozystack's values, but the chart's helper passes none of them on.
const PLATFORMS_KEYS: [&str; 9] = [
    "bootstrap",
    "certSANs",
    "namespace",
    "network",
    "pool",
    "rollout",
    "sources",
    "template",
    "wakeDeployment",
];

/// The places in one namespace where the files of some deployments may be.
pub struct PoolFiles {
    namespace: String,
    /// By the name of the deployment.
    in_config_maps: HashMap<String, (Source, Result<Pool, InvalidPool>)>,
    releases: HashMap<String, Release>,
    /// The places that could not be read.
    refusals: Vec<ApiError>,
}

impl PoolFiles {
    /// Reads the releases only of those `deployments` that have no `ConfigMap`.
    pub async fn read(api: &Api, namespace: &str, deployments: &[Object]) -> Self {
        let mut files = Self {
            namespace: namespace.to_owned(),
            in_config_maps: HashMap::new(),
            releases: HashMap::new(),
            refusals: Vec::new(),
        };
        let config_maps = kinds::CONFIG_MAP.all_in(namespace);
        match api
            .list(&config_maps, OUR_CONFIG_MAPS, |object| Some(object.clone()))
            .await
        {
            Ok(config_maps) => files.add_config_maps(config_maps),
            Err(error) => files.refusals.push(error),
        }

        let mut release_names = BTreeSet::new();
        for deployment in deployments {
            if !files.in_config_maps.contains_key(&deployment.name_any()) {
                // It goes into a selector.
                release_names.extend(helm::release_of(deployment).filter(|name| scalars::object_name(name).is_ok()));
            }
        }
        match helm::read(api, namespace, &Vec::from_iter(release_names)).await {
            Ok(releases) => files.releases = releases,
            Err(error) => files.refusals.push(error),
        }
        files
    }

    fn add_config_maps(&mut self, mut config_maps: Vec<Object>) {
        // Of several for one pool, the last wins. Release 0.1.0 set no pool label, and could leave old ones behind.
        config_maps.sort_by_key(|object| (object.label(POOL_LABEL).is_some(), object.creation_timestamp()));
        for object in config_maps {
            let target = kinds::CONFIG_MAP.named(&self.namespace, &object.name_any());
            let Some(source) = Source::from_config_map(&target, &object).map(Source::unfollowed) else {
                continue;
            };
            let pool = self.load(&source, Overrides::default());
            let deployment = match (&pool, object.label(CLUSTER_LABEL), object.label(POOL_LABEL)) {
                (Ok(pool), _, _) => pool.names.machine_deployment.name.clone(),
                (Err(_), Some(cluster), Some(pool)) => format!("{cluster}-{pool}"),
                (Err(_), _, _) => continue,
            };
            self.in_config_maps.insert(deployment, (source, pool));
        }
    }

    fn load(&self, source: &Source, mut flags: Overrides) -> Result<Pool, InvalidPool> {
        flags.namespace = Some(self.namespace.clone());
        Pool::load(std::slice::from_ref(source), &flags, &|_| self.namespace.clone())
    }

    /// The pool of `deployment`, under the template's name in its `configRef`. Fails only if its names are invalid.
    pub async fn subject_of(&mut self, api: &Api, deployment: &Object) -> Result<Subject, Failure> {
        let mut mishaps = Vec::new();
        match self
            .find_in_config_map(deployment)
            .or_else(|| self.find_in_release(deployment))
        {
            Some((source, Ok(pool))) => {
                return Ok(Subject {
                    origin: Some(format!("the pool file is from {}", source.name())),
                    ..Subject::given(pool)
                });
            }
            Some((_, Err(invalid))) => mishaps.extend(
                invalid
                    .errors
                    .iter()
                    .map(|error| Reason::InvalidPool.because(error, "")),
            ),
            None => mishaps.extend(self.refusals.iter().cloned().map(Failure::from)),
        }
        Ok(Subject {
            pool: self.guess(api, deployment).await.map_err(|invalid| invalid.failure())?,
            has_file: false,
            origin: Some(
                "no usable pool file was found, so only the address, the CAs and the tokens are compared".to_owned(),
            ),
            mishaps,
        })
    }

    fn find_in_config_map(&mut self, deployment: &Object) -> Option<(Source, Result<Pool, InvalidPool>)> {
        let template = deployment.talos_template()?;
        let (source, pool) = self.in_config_maps.remove(&deployment.name_any())?;
        let pool = match pool {
            Ok(own) if own.names.template.name != template => {
                let mut pool = self.load(&source, with_template(deployment));
                if let Ok(pool) = &mut pool {
                    let problem = format!(
                        "the agent writes {}, but the deployment refers to {template}",
                        own.names.template
                    );
                    pool.warnings.push(Advice::new(problem, "set template.name to match"));
                }
                pool
            }
            pool => pool,
        };
        Some((source, pool))
    }

    /// `None` unless the values are those of a chart like Cozystack's, for this very deployment.
    fn find_in_release(&self, deployment: &Object) -> Option<(Source, Result<Pool, InvalidPool>)> {
        let name = helm::release_of(deployment)?;
        let Release { revision, values } = self.releases.get(name)?;
        let cluster = deployment.text("/spec/clusterName")?;
        let deployment_name = deployment.name_any();
        let pool = deployment_name.strip_prefix(cluster)?.strip_prefix('-')?;

        let mut flags = with_template(deployment);
        flags.pool = Some(pool.to_owned());
        if values.get("nodeGroups").is_some() {
            flags.cluster = Some(cluster.strip_prefix("kubernetes-")?.to_owned());
        } else if values["clusterReleaseName"] != cluster
            && format!("kubernetes-{}", values["cluster"].as_str()?) != cluster
        {
            return None;
        }
        let label = format!(
            "the values of the Helm release {}/{name} (revision {revision})",
            self.namespace
        );
        let source = Source::found(&label, as_the_helper_passes(values.clone(), deployment).to_string());
        let pool = self.load(&source, flags);
        Some((source, pool))
    }

    /// A pool that has the deployment's names, and every other object where Cozystack has it.
    async fn guess(&self, api: &Api, deployment: &Object) -> Result<Pool, InvalidPool> {
        let cluster_name = deployment.text("/spec/clusterName").unwrap_or_default();
        let cluster = api
            .get(&kinds::CLUSTER.named(&self.namespace, cluster_name))
            .await
            .ok()
            .flatten();
        let control_plane = cluster
            .as_ref()
            .and_then(|cluster| cluster.text("/spec/controlPlaneRef/name"));
        let control_plane = control_plane.unwrap_or(cluster_name);
        let name = deployment.name_any();
        let pool = name.strip_prefix(&format!("{cluster_name}-")).unwrap_or(&name);
        let values = json!({
            "cluster": cluster_name.strip_prefix("kubernetes-").unwrap_or(cluster_name),
            "clusterReleaseName": scalars::label(control_plane).as_deref().unwrap_or(cluster_name),
            "pool": scalars::label(pool).as_deref().unwrap_or("pool"),
            "instanceType": "",
            "sources": {"cluster": cluster_name, "controlPlane": control_plane, "machineDeployment": name},
        });
        let source = Source::found(&format!("the names of the deployment {name}"), values.to_string());
        self.load(&source, with_template(deployment))
    }
}

fn with_template(deployment: &Object) -> Overrides {
    Overrides {
        template_name: deployment.talos_template().map(str::to_owned),
        ..Overrides::default()
    }
}

/// Makes a release's values say what `talos-reconcile.cozystack` would after the swap.
fn as_the_helper_passes(mut values: Value, deployment: &Object) -> Value {
    drop_platforms_keys(&mut values);
    if let Some(groups) = values.get_mut("nodeGroups").and_then(Value::as_object_mut) {
        for group in groups.values_mut() {
            drop_platforms_keys(group);
        }
    }
    if let Some(registries) = values
        .pointer_mut("/talos/registryConfig")
        .and_then(Value::as_object_mut)
    {
        for registry in registries.values_mut().filter_map(Value::as_object_mut) {
            registry.shift_remove("authSecretName");
        }
    }
    values["certSANs"] = "always".into();
    if let Some(version) = deployment.text("/spec/template/spec/version") {
        values["version"] = version.into();
    }
    if deployment.talos_template() == deployment.metadata.name.as_deref() {
        values["rollout"] = "onChange".into();
    }
    if let Some(platform @ Value::Object(_)) = values.pointer("/_talosReconcile/config").cloned() {
        helm::overlay(&mut values, platform);
    }
    values
}

fn drop_platforms_keys(values: &mut Value) {
    if let Some(values) = values.as_object_mut() {
        values.retain(|key, _| !PLATFORMS_KEYS.contains(&key.as_str()));
    }
}
