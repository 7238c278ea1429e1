//! Waits for something to happen.

use std::time::{Duration, Instant};

/// Only keeps a broken test from hanging.
const TIMEOUT: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Polls until `probe` gives a value. Panics after two minutes, naming `what`.
#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(started.elapsed() < TIMEOUT, "gave up waiting for {what}");
        // Most probes cost the apiserver a request, so a long wait asks less often.
        let pause = started.elapsed() / 4;
        std::thread::sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

/// Polls until `condition` is true. Panics after two minutes, naming `what`.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    until(what, || condition().then_some(()));
}
