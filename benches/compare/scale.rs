//! How the cost grows with a pool's mirrors, and with the number of pools.

use stand::{Site, Stand, in_parallel};

use crate::measure::{create_and_no_op, milliseconds, process_milliseconds};
use crate::memory::describe_peaks;
use crate::setup::{agent, new_site, write_pool};

const POOLS_PER_CLUSTER: usize = 10;
const PROCESSES_AT_ONCE: usize = 16;

/// Prints the time and the memory that one pool takes, as its list of registry mirrors grows.
pub fn mirrors(stand: &Stand) {
    let site = new_site(stand);
    for count in [0, 100, 1000, 2000] {
        let mut settings = String::from("talos:\n  registryMirrors:\n");
        for number in 0..count {
            let endpoint = format!("https://mirror.example.com/v2/r{number}");
            settings += &format!("    r{number}.example.com: {{endpoints: [{endpoint}]}}\n");
        }
        write_pool(&site, &settings);

        let (create, no_op) = create_and_no_op(&site, |action| process_milliseconds(agent(&site, "apply"), action));
        let peaks = describe_peaks(&site);
        println!("{count} mirrors: {create:.1} ms to create, {no_op:.1} ms for a no-op; {peaks}");
    }
}

/// Prints the time and the requests that it takes to create many pools, and then to find them unchanged.
pub fn pools(stand: &Stand) {
    for count in [200, 2000] {
        let site = new_site(stand);
        for cluster in 0..count / POOLS_PER_CLUSTER {
            site.install_parent(&format!("kubernetes-c{cluster}"));
            site.write(&format!("c{cluster}.yaml"), &format!("cluster: c{cluster}"));
        }
        for action in ["created", "unchanged"] {
            let requests_before = site.requests().len();
            let seconds = milliseconds(|| apply_pools(&site, count, action)) / 1000.0;
            let requests = site.requests().len() - requests_before;
            let per_pool = requests as f64 / count as f64;
            println!("{count} pools {action}: none failed, {seconds:.1} s, {per_pool:.1} requests a pool");
        }
    }
}

/// Panics unless every pool ends with `action`.
fn apply_pools(site: &Site, count: usize, action: &str) {
    let pools: Vec<usize> = (0..count).collect();
    in_parallel(&pools, PROCESSES_AT_ONCE, |pool| {
        let cluster = pool / POOLS_PER_CLUSTER;
        let mut command = agent(site, &format!("apply --pool p{pool}"));
        command.args(["-f", &format!("c{cluster}.yaml")]);
        process_milliseconds(command, action);
    });
}
