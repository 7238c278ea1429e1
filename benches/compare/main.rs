//! `cargo bench` prints the figures of docs/performance.md. Name sections to run only those.

mod fleet;
mod fleet_objects;
mod labelled;
mod latency;
mod machines;
mod measure;
mod memory;
mod scale;
mod setup;
mod shapes;
mod speed;

use fleet_objects::Files;
use stand::{Crds, Server, Stand};

fn main() {
    Server::use_default_settings();
    // Cargo passes flags of its own, such as `--bench`.
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    // On a cluster of its own, whose controllers would disturb the rest.
    if is_chosen("machines") {
        machines::on_the_real_controllers();
    }

    // Each on a cluster of its own, since it reads every namespace.
    if is_chosen("fleet") {
        fleet::spread(&Stand::start(Crds::default()), Files::InSecrets, &[100, 1000]);
    }
    if is_chosen("releases") {
        fleet::spread(&Stand::start(Crds::default()), Files::InOwnReleases, &[1000]);
    }
    if is_chosen("crowded") {
        fleet::in_one_namespace(&Stand::start(Crds::default()));
    }
    if is_chosen("labelled") {
        labelled::one_agent(&Stand::start(Crds::default()), 1000, 5000);
    }
    if chosen.iter().any(|word| word == "many-labelled") {
        labelled::one_agent(&Stand::start(Crds::default()), 10_000, 0);
    }
    if chosen.iter().any(|word| word == "large-fleet") {
        fleet::spread(&Stand::start(Crds::default()), Files::InSecrets, &[10_000]);
    }

    let stand = Stand::start(Crds::default());
    let section = |name: &str, measure: fn(&Stand)| {
        if is_chosen(name) {
            measure(&stand);
        }
    };
    std::thread::scope(|scope| {
        // An idle watcher disturbs nothing, so its five minutes overlap the rest.
        scope.spawn(|| section("idle", memory::idle_watcher));
        section("speed", speed::against_baseline);
        section("latency", latency::both);
        section("check", fleet::distant_check);
        section("mirrors", scale::mirrors);
        section("sizes", memory::at_the_limits);
        section("pools", scale::pools);
    });
    // Last, because its CRDs slow the apiserver down.
    section("memory", memory::in_a_growing_cluster);
}
