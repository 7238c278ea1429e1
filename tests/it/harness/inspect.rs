//! Reads back what is stored on a site.

use super::*;

/// What a site holds now. A method panics if the object that it reads is missing.
pub trait Inspect {
    /// An object that must exist.
    fn object(&self, kind: &str, name: &str) -> Value;
    /// The apiserver Service's name inside the management cluster.
    fn host(&self) -> String;
    /// When the pool's MachineDeployment was told to roll, or null.
    fn rollout_trigger(&self) -> Value;
    /// Waits until the template exists and its config holds `text`.
    fn await_config(&self, text: &str);

    /// [`Inspect::host`] under the default cluster domain.
    fn full_host(&self) -> String {
        format!("{}.cluster.local", self.host())
    }

    /// The UID of any object.
    #[track_caller]
    fn uid_of(&self, kind: &str, name: &str) -> Value {
        self.object(kind, name)["metadata"]["uid"].take()
    }

    /// The pool's template.
    #[track_caller]
    fn template(&self) -> Value {
        self.object(KIND, TEMPLATE)
    }

    /// The template's UID, which only a replace changes.
    #[track_caller]
    fn uid(&self) -> Value {
        self.uid_of(KIND, TEMPLATE)
    }

    /// The template's machineconfig, parsed.
    #[track_caller]
    fn config(&self) -> Value {
        parse(data_of(&self.template()))
    }

    /// The config's install disk, which [`CHANGED`] sets.
    #[track_caller]
    fn install_disk(&self) -> Value {
        self.config()["machine"]["install"]["disk"].take()
    }

    /// The address that the config gives workers for the apiserver.
    #[track_caller]
    fn address_in_config(&self) -> Value {
        self.config()["machine"]["network"]["extraHostEntries"][0]["ip"].take()
    }

    /// The control plane's certSANs, in order.
    #[track_caller]
    fn cert_sans(&self) -> Vec<String> {
        let entries = self.object(CONTROL_PLANE, RELEASE)["spec"]["network"]["certSANs"].take();
        serde_json::from_value(entries).unwrap_or_default()
    }

    /// The annotations that the control plane asks its Pods to have, or null. Each change restarts them.
    #[track_caller]
    fn pod_annotations(&self) -> Value {
        self.object(CONTROL_PLANE, RELEASE)["spec"]["deployment"]["podAdditionalMetadata"]["annotations"].take()
    }

    /// One key of a Secret, decoded.
    #[track_caller]
    fn secret(&self, name: &str, key: &str) -> String {
        decode(&self.object("Secret", name)["data"][key])
    }
}

impl Inspect for Site<'_> {
    #[track_caller]
    fn object(&self, kind: &str, name: &str) -> Value {
        let Some(object) = self.get(kind, name) else {
            panic!("{kind} {}/{name} does not exist", self.namespace);
        };
        object
    }

    fn host(&self) -> String {
        format!("{RELEASE}.{}.svc", self.namespace)
    }

    #[track_caller]
    fn rollout_trigger(&self) -> Value {
        let mut deployment = self.object("MachineDeployment", TEMPLATE);
        if self.stand.crds.next {
            deployment["spec"]["rollout"]["after"].take()
        } else {
            deployment["spec"]["rolloutAfter"].take()
        }
    }

    #[track_caller]
    fn await_config(&self, text: &str) {
        eventually(&format!("the config to hold {text}"), || {
            let template = self.get(KIND, TEMPLATE);
            template.is_some_and(|template| data_of(&template).contains(text))
        });
    }
}
