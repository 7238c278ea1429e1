//! Asks Talos's own code, through the programs that `tests/talos` builds for each minor.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use crate::harness::*;

/// The minor that CABPT embeds unless a pool says otherwise.
const CABPT: &str = "1.13";
/// Talos 1.14 takes only 32 bytes.
pub const CLUSTER_SECRET: &str = "MzIgYnl0ZXMgdGhhdCBubyBjbHVzdGVyIGhhcy4uLi4=";

/// The built-in config, on the release that CABPT embeds.
pub static PINNED: LazyLock<Release> = LazyLock::new(|| Release::start(&version_of(CABPT), CABPT, None));

/// The built-in config and Talos's own, on the last release in the table, with a CABPT that embeds that.
pub static NEWEST: LazyLock<[Release; 2]> = LazyLock::new(|| {
    let version = versions().pop().unwrap();
    let stock = stock_worker(&version).replace("${CLUSTER_SECRET}", CLUSTER_SECRET);
    [None, Some(stock)].map(|own| Release::start(&version, minor_of(&version), own))
});

/// Every other minor under that CABPT, oldest first. Only `scripts/e2e.sh --all` builds all their programs.
pub static OTHERS: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let others = versions().into_iter().filter(|version| minor_of(version) != CABPT);
    others.map(|version| Release::start(&version, CABPT, None)).collect()
});

/// The releases that `talos-types.yaml` was made from, oldest first.
pub fn versions() -> Vec<String> {
    tables()
        .items()
        .iter()
        .map(|table| table["release"].text().to_owned())
        .collect()
}

pub fn tables() -> Value {
    parse(&read(project("crates/talos-config/tables/talos-types.yaml")))
}

fn version_of(minor: &str) -> String {
    versions()
        .into_iter()
        .find(|version| minor_of(version) == minor)
        .unwrap()
}

/// Such as `1.13`.
pub fn minor_of(version: &str) -> &str {
    version.trim_start_matches('v').rsplit_once('.').unwrap().0
}

/// What this release's own code generates for a worker, with placeholders.
pub fn stock_worker(version: &str) -> String {
    run(Command::new(project("target/talos").join(minor_of(version))).arg("stock"))
        .exits(0)
        .stdout
}

/// What a node of this release says against a config, if anything.
pub fn refusal_of(version: &str, config: &str) -> Option<String> {
    Program::start(minor_of(version), "validate")
        .ask(&json!({"config": config}))
        .err()
}

/// A pool on one release of Talos.
pub struct Release {
    pub version: String,
    /// Its pool file, without patches.
    values: Value,
    unpatched: String,
    cabpt: Program,
    validator: Program,
}

impl Release {
    fn start(version: &str, cabpt: &str, own_config: Option<String>) -> Self {
        // Every minor in the table runs this Kubernetes.
        let talos = json!({"version": version, "cabptVersion": format!("v{cabpt}")});
        let mut release = Self {
            version: version.to_owned(),
            values: json!({"version": "v1.33", "talos": talos, "machineConfig": own_config}),
            unpatched: String::new(),
            cabpt: Program::start(cabpt, "merge"),
            validator: Program::start(minor_of(version), "validate"),
        };
        release.unpatched = release.render(&[], "machineconfig").exits(0).stdout;
        release
    }

    /// What the agent says to these patches.
    pub fn render(&self, patches: &[String], output: &str) -> Finished {
        let mut values = self.values.clone();
        values["talos"]["patches"] = json!(patches);
        offline_unchecked(&values.to_string(), &["-o", output])
    }

    /// What CABPT makes of a config and its patches, or its refusal.
    pub fn merge(&self, config: &str, patches: &[String]) -> Result<String, String> {
        self.cabpt.ask(&json!({"config": config, "patches": patches}))
    }

    /// The config that a node of this release accepts with these patches, or the refusal of CABPT or the node.
    pub fn config_with(&self, patches: &[String]) -> Result<String, String> {
        let merged = self.merge(&self.unpatched, patches)?;
        self.validator.ask(&json!({"config": merged}))?;
        Ok(merged)
    }
}

/// It ends with its stdin, when the tests do.
struct Program {
    process: Mutex<Child>,
}

impl Program {
    fn start(minor: &str, job: &str) -> Self {
        let mut command = Command::new(project("target/talos").join(minor));
        command.arg(job).stdin(Stdio::piped()).stdout(Stdio::piped());
        let process = command.spawn().expect("scripts/e2e.sh builds this program");
        Self {
            process: Mutex::new(process),
        }
    }

    fn ask(&self, question: &Value) -> Result<String, String> {
        let mut process = self.process.lock().unwrap();
        writeln!(process.stdin.as_mut().unwrap(), "{question}").unwrap();
        let mut line = String::new();
        let mut answers = BufReader::new(process.stdout.as_mut().unwrap());
        answers.read_line(&mut line).unwrap();

        let answer: Value = serde_json::from_str(&line).unwrap();
        match answer["refusal"].as_str() {
            Some(refusal) => Err(refusal.to_owned()),
            None => Ok(answer["config"].as_str().unwrap_or_default().to_owned()),
        }
    }
}
