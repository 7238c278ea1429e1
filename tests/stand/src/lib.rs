//! A real etcd and kube-apiserver on loopback, with a webhook that answers as CABPT's does.
//!
//! The interface is blocking and panics on failure, since its callers are tests.

pub mod agent;
pub mod client;
pub mod crds;
pub mod download;
pub mod pki;
mod process;
pub mod programs;
pub mod proxy;
mod serve;
mod server;
mod site;
pub mod webhook;

use std::time::{Duration, Instant};

pub use crds::Crds;
pub use server::Server;
pub use site::{RELEASE, Site, Stand, TEMPLATE, TOKENS};

/// Polls until `probe` gives a value. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    until(what, || holds().then_some(()));
}

/// Maps `items` on `workers` threads, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], workers: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let queue = std::sync::Mutex::new(items.iter().enumerate());
    let next = || queue.lock().unwrap().next();
    let drain = || {
        std::iter::from_fn(next)
            .map(|(index, item)| (index, work(item)))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(drain)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("a worker panicked"))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
