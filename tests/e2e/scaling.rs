//! A pool gets its Machines, whatever the agent is doing.

use crate::harness::*;
use crate::pool::*;

#[test]
fn a_pool_scales_from_zero_with_the_agents_config() {
    let site = running_pool(CHANGED, 0);
    assert_eq!(site.list("Machine").len(), 0);

    site.scale(2);

    site.await_running(2, "/dev/sdb");
    for config in site.machine_configs() {
        validate(&config);
    }
    site.assert_no_writes(|| site.apply(CHANGED).did("unchanged"));
}
