//! `cargo bench` prints every figure of docs/performance.md. Name sections to run only those.

mod scale;
mod speed;

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use serde_json::json;
use stand::agent::run;
use stand::{Crds, RELEASE, Site, Stand, webhook};

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let stand = Stand::start(Crds::default());
    let section = |name: &str, measure: fn(&Stand)| {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            measure(&stand);
        }
    };
    std::thread::scope(|scope| {
        // An idle watcher disturbs nothing, so its five minutes overlap the rest.
        scope.spawn(|| section("idle", scale::idle));
        section("speed", speed::against_baseline);
        section("latency", speed::latency);
        section("mirrors", scale::mirrors);
        section("pools", scale::pools);
    });
    // Last, because its CRDs slow the apiserver down.
    section("memory", scale::memory);
}

/// A namespace where CABPT's is the only webhook, as in a real cluster.
fn site(stand: &Stand) -> Site<'_> {
    let site = stand.empty_site(json!({webhook::POLICY: webhook::OFF}));
    site.install_parent(RELEASE);
    site.write("pool.yaml", "cluster: demo\npool: md0\n");
    site
}

fn agent(site: &Site, words: &str) -> Command {
    let binary =
        std::env::var_os("TALOS_RECONCILE_BIN").map_or(env!("CARGO_BIN_EXE_talos-reconcile").into(), PathBuf::from);
    let mut command = Command::new(binary);
    command.args(words.split(' ')).args(["-f", "pool.yaml"]);
    in_site(site, command)
}

fn in_site(site: &Site, mut command: Command) -> Command {
    command
        .current_dir(&site.folder)
        .env("KUBECONFIG", "kubeconfig")
        .env("HOME", &site.folder);
    command
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

/// Times a whole process, which must succeed and print `word`.
fn timed(mut command: Command, word: &str) -> f64 {
    milliseconds(|| {
        let output = command.output().unwrap();
        assert!(
            output.status.success() && String::from_utf8_lossy(&output.stdout).contains(word),
            "{output:?}"
        );
    })
}

/// The peak RSS of a process or of its largest child, by GNU time.
fn peak_megabytes(site: &Site, command: &Command) -> f64 {
    let mut time = in_site(site, Command::new("time"));
    let report = run(time
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args()))
    .exits(0)
    .stderr;
    megabytes(report.lines().last().unwrap())
}

fn megabytes(kibibytes: &str) -> f64 {
    kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}

fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}
