//! Puts a proxy between the agent and the apiserver, and builds the rules for it.
//!
//! A rule sees each request, with the agent's process ID, before the apiserver does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::*;

/// Runs `invocation` through a proxy whose rule may signal the agent. Panics if a secret was printed.
pub fn run_intercepted(
    site: &Site,
    invocation: Invocation,
    rule: impl Fn(&Call, u32) -> Fault + Send + Sync + 'static,
) -> (Finished, Proxy) {
    let pid = Arc::new(OnceLock::new());
    let pid_for_rule = Arc::clone(&pid);
    let proxy = Proxy::start(&site.stand.server, move |call| rule(call, *pid_for_rule.wait()));

    let mut agent = invocation.via(&proxy).start();
    pid.set(agent.pid()).unwrap();
    let finished = keeps_secrets(site, agent.finish());
    (finished, proxy)
}

/// Runs `apply -o json` under `rule`, for a test that does not look at the requests.
pub fn apply_intercepted(
    site: &Site,
    values: &str,
    rule: impl Fn(&Call, u32) -> Fault + Send + Sync + 'static,
) -> Finished {
    let (finished, _proxy) = run_intercepted(site, site.agent("apply", values).json(), rule);
    finished
}

/// True the first time that it is asked.
pub fn once() -> impl Fn() -> bool + Send + Sync {
    let was_asked = AtomicBool::new(false);
    move || !was_asked.swap(true, Ordering::SeqCst)
}

/// A rule that gives every matching request this fault.
pub fn inject(fault: Fault, matches: impl Fn(&Call) -> bool) -> impl Fn(&Call, u32) -> Fault {
    move |call, _| if matches(call) { fault } else { Fault::None }
}

/// A rule that lets `rival` act just before the first matching request takes effect.
pub fn just_before(is_moment: fn(&Call) -> bool, rival: impl Fn()) -> impl Fn(&Call, u32) -> Fault {
    let is_first = once();
    move |call, _| {
        if is_moment(call) && is_first() {
            rival();
        }
        Fault::None
    }
}

/// A rule that kills the agent before a request takes effect.
pub fn kill_at(is_moment: fn(&Call) -> bool) -> impl Fn(&Call, u32) -> Fault {
    move |call, pid| {
        if !is_moment(call) {
            return Fault::None;
        }
        signal(pid, "KILL");
        Fault::DropBefore
    }
}
