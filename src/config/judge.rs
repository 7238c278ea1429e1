//! The one judge of a config, whether it was just rendered or somebody has stored it.

use serde_json::Value;

use crate::config::inputs::Known;
use crate::config::node_rules::{self, NodeConfig};
pub use crate::config::node_rules::{CONTROL_PLANE_ADDRESSES, Comparison, Difference, Join, TrustdBy};
use crate::config::pool::file::{PoolFile, Talos};
use crate::config::pool::{machine_config, patches};
use crate::config::problems::Problems;
use crate::config::talos::{Merged, Patch, refuse_merge_keys};
use crate::config::version::{TABLES, Version};

/// A config before CABPT has merged its patches, with what it was made from.
pub struct Case<'a> {
    pub file: &'a PoolFile,
    pub documents: Vec<Value>,
    /// What the pool's own config gave of those documents.
    pub own: &'a [Patch],
    pub patches: &'a [Patch],
}

impl<'a> Case<'a> {
    /// Has first Talos's rules and then ours judge it. Returns the documents that a node gets, and how they compare.
    pub fn judge(self, known: &Known<'_>, problems: &mut Problems) -> (Vec<Value>, Comparison) {
        let file = self.file;
        let merged = self.merge(problems);
        let mut comparison = Comparison::default();
        if problems.errors.is_empty() {
            let config = NodeConfig::new(&merged, file);
            node_rules::check(&config, known, problems);
            comparison = node_rules::compare(&config, known, problems);
        }
        (merged.into_documents(), comparison)
    }

    /// For a config that still lacks what the cluster gives. Talos would miss that, so only our rules judge.
    pub fn judge_incomplete(self, problems: &mut Problems) {
        let file = self.file;
        let size = file.size();
        let known = Known {
            size: size.as_ref(),
            ..Known::default()
        };
        let merged = self.merge(&mut Problems::default());
        let config = NodeConfig::new(&merged, file);
        let earlier_warnings = problems.warnings.len();
        node_rules::check(&config, &known, problems);
        // Many a doubt ends once the cluster has told the kubelet's version. The render repeats the others.
        if config.kubelet_minor().is_none() {
            problems.warnings.truncate(earlier_warnings);
        }
    }

    fn merge(self, problems: &mut Problems) -> Merged<'a> {
        let cabpt = self.file.cabpt_talos_minor();
        let talos = self.file.talos_version();
        Merged::new(self.documents, self.own, self.patches, cabpt, talos, problems)
    }
}

/// Judges the spec of a stored template, with its patches, as a pool's own config is judged.
///
/// `pool` gives only the releases of Talos that the template does not tell.
pub fn judge_stored(spec: &Value, pool: &PoolFile, known: &Known<'_>, problems: &mut Problems) -> Comparison {
    // A bare minor there is the format's, and the workers may well run a later one.
    let release = serde_json::from_value(spec["talosVersion"].clone()).ok();
    let version = release.or(pool.talos.version.clone());
    // A stored config has no placeholders.
    let data = spec["data"].as_str().unwrap_or_default();
    let file = PoolFile {
        machine_config: (!is_generated(spec)).then(|| data.replace('$', "$$")),
        is_talos_unknown: version.is_none(),
        talos: Talos {
            version,
            patches: spec["strategicPatches"].as_array().cloned().unwrap_or_default(),
            cabpt_version: pool.talos.cabpt_version.clone(),
            ..Talos::default()
        },
        ..PoolFile::default()
    };

    let config = machine_config::read(&file, "data", problems);
    let patches = patches::read(&file, "strategicPatches", problems);
    let Some(config) = config else {
        return Comparison::default();
    };
    refuse_merge_keys("data", data, problems);
    let filled = config.fill(&[], &file, &mut Problems::default());
    let case = Case {
        file: &file,
        documents: filled.documents,
        own: &filled.sources,
        patches: &patches,
    };
    let (_, mut comparison) = case.judge(known, problems);

    let oldest = spec["talosVersion"].as_str().and_then(Version::release_of);
    let may_be_old = oldest.is_none_or(|oldest| oldest.is_older_than(&TABLES.trustd_by_name_since));
    if file.is_talos_unknown && may_be_old && comparison.join.trustd_by == TrustdBy::Name {
        comparison.join.trustd_by = TrustdBy::Either;
    }
    comparison
}

/// Whether CABPT makes a config and a PKI of its own for this spec, and ignores its `data`.
pub fn is_generated(spec: &Value) -> bool {
    spec["generateType"] != "none"
}
