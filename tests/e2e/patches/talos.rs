//! Asks Talos's own code, through the programs that `tests/talos` builds for each minor.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use crate::harness::*;

/// The last release that `crates/talos-config/tables/talos-types.yaml` was made from.
pub static NEWEST: LazyLock<Release> = LazyLock::new(|| Release::start(&versions().pop().unwrap()));
/// The others, oldest first. Only `scripts/e2e.sh --all` builds their programs.
pub static OLDER: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let versions = versions();
    let (_newest, older) = versions.split_last().unwrap();
    older.iter().map(|version| Release::start(version)).collect()
});
/// The release that CABPT embeds.
static CABPT: LazyLock<Program> = LazyLock::new(|| Program::start("1.13", "merge"));

fn versions() -> Vec<String> {
    let tables = parse(&read(project("crates/talos-config/tables/talos-types.yaml")));
    tables
        .items()
        .iter()
        .map(|table| table["release"].text().to_owned())
        .collect()
}

/// What CABPT makes of a config and its patches, or its refusal.
pub fn merge(config: &str, patches: &[String]) -> Result<String, String> {
    CABPT.ask(&json!({"config": config, "patches": patches}))
}

/// A pool on one release of Talos.
pub struct Release {
    pub version: String,
    unpatched: String,
    validator: Program,
}

impl Release {
    fn start(version: &str) -> Self {
        let (minor, _) = version.trim_start_matches('v').rsplit_once('.').unwrap();
        let mut release = Self {
            version: version.to_owned(),
            unpatched: String::new(),
            validator: Program::start(minor, "validate"),
        };
        release.unpatched = release.render(&[], "machineconfig").exits(0).stdout;
        release
    }

    /// What the agent says to these patches.
    pub fn render(&self, patches: &[String], output: &str) -> Finished {
        // Every minor in the table runs this Kubernetes.
        let values = json!({"version": "v1.33", "talos": {"version": self.version, "patches": patches}});
        offline_unchecked(&values.to_string(), &["-o", output])
    }

    /// The config that a node of this release accepts with these patches, or the refusal of CABPT or the node.
    pub fn config_with(&self, patches: &[String]) -> Result<String, String> {
        let merged = merge(&self.unpatched, patches)?;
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
