//! The one judge of a config, whether it was just rendered or somebody has stored it.

use serde_json::Value;

use crate::known::{Known, Releases};
use crate::node_rules::{self, NodeConfig};
pub use crate::node_rules::{Comparison, Difference, Join, TrustdBy};
use crate::problems::Problems;
use crate::talos::{Decoder, Merged, Patch, refuse_merge_keys};
use crate::version::{TABLES, Version};
use crate::yaml::Node;
use crate::{documents, generated, patches};

/// A config before CABPT has merged its patches, with what it was made from.
pub struct Case<'a> {
    pub releases: &'a Releases,
    pub documents: Vec<Value>,
    /// What the user's own config gave of those documents.
    pub own: &'a [Patch],
    pub patches: &'a [Patch],
}

impl<'a> Case<'a> {
    /// Has first Talos's rules and then ours judge it. Returns the documents that a node gets, and how they compare.
    pub fn judge(self, known: &Known<'_>, problems: &mut Problems) -> (Vec<Value>, Comparison) {
        let releases = self.releases;
        let merged = self.merge(problems);
        let mut comparison = Comparison::default();
        if problems.errors.is_empty() {
            let mut config = NodeConfig::new(&merged, releases);
            config.default_kubelet_minor = releases.is_talos_known.then(|| releases.talos.default_kubelet().minor);
            node_rules::check(&config, known, problems);
            comparison = node_rules::compare(&config, known, problems);
        }
        (merged.into_documents(), comparison)
    }

    /// For a config that still lacks what the cluster gives. Talos would miss that, so only our rules judge.
    pub fn judge_incomplete(self, known: &Known<'_>, problems: &mut Problems) {
        let releases = self.releases;
        let merged = self.merge(&mut Problems::default());
        let config = NodeConfig::new(&merged, releases);
        let earlier_warnings = problems.warnings.len();
        node_rules::check(&config, known, problems);
        // Many a doubt ends once the cluster has told the kubelet's version. The render repeats the others.
        if config.kubelet_minor().is_none() {
            problems.warnings.truncate(earlier_warnings);
        }
    }

    fn merge(self, problems: &mut Problems) -> Merged<'a> {
        Merged::new(self.documents, self.own, self.patches, self.releases, problems)
    }
}

/// Judges the spec of a stored template, with its patches. `releases` counts where the template does not tell.
pub fn judge_stored(spec: &Value, releases: &Releases, known: &Known<'_>, problems: &mut Problems) -> Comparison {
    let talos_version = spec["talosVersion"].as_str().unwrap_or_default();
    let mut releases = releases.clone();
    // A bare minor there is the format's, and the workers may well run a later one.
    let oldest = Version::release_of(talos_version);
    if let Ok(release) = Version::talos(talos_version) {
        releases.talos = release;
        releases.is_talos_known = true;
    } else if let Some(format) = oldest.clone().filter(|format| format.minor > releases.talos.minor) {
        releases.talos = format;
    }

    let patches = patches::of_spec(spec, &releases, problems);
    if is_generated(spec) {
        // Here even a full version only picks the format, and the image decides which Talos runs.
        releases.is_talos_known = false;
        let Some(documents) = generated::worker(spec, &releases, known, problems) else {
            return Comparison::default();
        };
        let nodes = documents.iter().cloned().map(Node::of).collect();
        let config = documents::decode("the generated config", nodes, &Decoder::of_cabpt(&releases), problems);
        let case = Case {
            releases: &releases,
            documents: config.documents,
            own: &config.sources,
            patches: &patches,
        };
        let (merged, mut comparison) = case.judge(known, problems);
        comparison.overridden = generated::overridden(&documents, &merged);
        return comparison;
    }
    let data = spec["data"].as_str().unwrap_or_default();
    let errors_before = problems.errors.len();
    let nodes = documents::parse("data", data, problems);
    let config = documents::decode("data", nodes, &Decoder::of_cabpt(&releases), problems);
    if problems.errors.len() > errors_before {
        return Comparison::default();
    }
    refuse_merge_keys("data", data, problems);
    let case = Case {
        releases: &releases,
        documents: config.documents,
        own: &config.sources,
        patches: &patches,
    };
    let (_, mut comparison) = case.judge(known, problems);

    let may_be_old = oldest.is_none_or(|oldest| oldest.is_older_than(&TABLES.trustd_by_name_since));
    if !releases.is_talos_known && may_be_old && comparison.join.trustd_by == TrustdBy::Name {
        comparison.join.trustd_by = TrustdBy::Either;
    }
    comparison
}

/// Whether CABPT makes a config and a PKI of its own for this spec, and ignores its `data`.
pub fn is_generated(spec: &Value) -> bool {
    spec["generateType"] != "none"
}
