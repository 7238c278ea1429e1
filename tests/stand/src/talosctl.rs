//! Has Talos's own parser judge a machineconfig.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::agent::{Finished, run};
use crate::programs;
use crate::text::{data_of, read, scratch};

/// Asserts that Talos accepts this machineconfig. talosctl is slow to start, so it sees each valid text only once.
pub fn validate(config: &str) {
    static VERDICTS: LazyLock<Mutex<HashMap<String, Arc<OnceLock<Finished>>>>> = LazyLock::new(Mutex::default);

    let verdict = Arc::clone(VERDICTS.lock().unwrap().entry(config.to_owned()).or_default());
    verdict.get_or_init(|| {
        let file = scratch(config);
        let mut talosctl = talosctl();
        talosctl.args(["validate", "-m", "cloud", "--strict", "-c"]);
        talosctl.arg(file.path());
        run(&mut talosctl).exits(0)
    });
}

/// Merges the patches as CABPT would, has Talos validate the result, and returns its documents.
pub fn talos_reads(template: &Value) -> Vec<Value> {
    let config = scratch(data_of(template));
    let patches = patch_files(template);
    let output = scratch("");

    let mut talosctl = talosctl();
    talosctl.args(["machineconfig", "patch"]).arg(config.path());
    talosctl.arg("--output").arg(output.path());
    for patch in &patches {
        talosctl.arg(format!("--patch=@{}", patch.path().display()));
    }
    run(&mut talosctl).exits(0);

    let merged = read(&output);
    validate(&merged);
    serde_saphyr::from_multiple_with_options(&merged, serde_saphyr::options! { strict_booleans: true }).unwrap()
}

fn talosctl() -> Command {
    let mut command = programs::command("talosctl");
    // It ends too soon to need its memory back.
    command.env("GOGC", "off");
    command
}

/// The template's own patches, and one that changes nothing, since talosctl needs at least one.
fn patch_files(template: &Value) -> Vec<NamedTempFile> {
    let mut files = Vec::new();
    if let Some(patches) = template["spec"]["template"]["spec"]["strategicPatches"].as_array() {
        for patch in patches {
            files.push(scratch(patch.as_str().unwrap()));
        }
    }
    files.push(scratch("machine: {type: worker}"));
    files
}
