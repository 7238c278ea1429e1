//! Signals and the deadline in the middle of a replace.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::site_with_template;
use crate::harness::*;

#[test]
fn signals_between_delete_and_create_do_not_stop_the_create() {
    let (site, _) = site_with_template();
    let is_first = once();
    let rule = move |call: &Call, pid| {
        if call.method == "DELETE" || call.creates_template() {
            for name in ["TERM", "INT", "HUP"] {
                signal(pid, name);
            }
        }
        if call.creates_template() && is_first() {
            return Fault::Status(500);
        }
        Fault::None
    };

    apply_intercepted(&site, CHANGED, rule).did("replaced");

    assert_eq!(site.install_disk(), "/dev/sdb");
}

#[test]
fn the_deadline_between_delete_and_create_does_not_stop_the_create() {
    let (site, _) = site_with_template();
    // The agent's clock starts before its first request, so its deadline has surely passed by this time.
    let after_deadline = OnceLock::new();
    let rule = move |call: &Call, _| {
        let after_deadline = after_deadline.get_or_init(|| Instant::now() + SHORT_TIMEOUT + Duration::from_millis(200));
        let time_left = after_deadline.saturating_duration_since(Instant::now());
        if !call.creates_template() || time_left.is_zero() {
            return Fault::None;
        }
        // Failing at once would let the agent's random pauses grow past the time that a create may take.
        std::thread::sleep(time_left);
        Fault::Status(500)
    };

    let (finished, _) = run_intercepted(&site, site.short_apply(CHANGED).json(), rule);

    finished.did("replaced");
}

#[test]
fn a_signal_before_the_delete_keeps_the_old_template() {
    let (site, old) = site_with_template();
    let rule = |call: &Call, pid| {
        if !call.path.contains("preflight") {
            return Fault::None;
        }
        signal(pid, "TERM");
        Fault::Hang
    };

    apply_intercepted(&site, CHANGED, rule).failed(1, "Interrupted");

    assert_eq!(site.template(), old);
}

#[test]
fn after_sigkill_between_delete_and_create_the_next_run_creates() {
    let (site, _) = site_with_template();

    let killed = apply_intercepted(&site, CHANGED, kill_at(Call::creates_template));

    assert_eq!(killed.code, None);
    assert_eq!(site.get(KIND, TEMPLATE), None);
    site.apply(CHANGED).did("created");
}

#[test]
fn a_delete_whose_reply_is_lost_is_followed_by_the_create_in_spite_of_sigterm() {
    let (site, _) = site_with_template();
    let is_first = once();
    let rule = move |call: &Call, pid| {
        if call.method == "DELETE" && is_first() {
            signal(pid, "TERM");
            return Fault::LoseReply;
        }
        Fault::None
    };

    apply_intercepted(&site, CHANGED, rule).did("replaced");
}
