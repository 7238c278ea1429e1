//! Asks the audit log what the agent sent.

use super::*;

/// How [`Site::writes`] lists an Event.
const EVENT: &str = "event";

/// What the agent read and wrote on a site, under any of its accounts.
pub trait Audit {
    /// The writes that `work` caused, Events aside, each as `verb resource/name`.
    fn writes_of(&self, work: impl FnOnce()) -> Vec<String>;
    /// Asserts that `work` stores nothing, except perhaps an Event. Returns its result.
    fn assert_no_writes<T>(&self, work: impl FnOnce() -> T) -> T;
    /// Asserts that `work` stores nothing, not even an Event. Returns its result.
    fn assert_no_writes_or_events<T>(&self, work: impl FnOnce() -> T) -> T;
    /// Asserts that nothing has been stored since the site was made, not even an Event.
    fn assert_untouched(&self);
    /// The audit entries of every request so far for an object of this name.
    fn requests_for(&self, name: &str) -> Vec<Value>;
}

impl Audit for Site<'_> {
    fn writes_of(&self, work: impl FnOnce()) -> Vec<String> {
        let before = self.writes().len();
        work();
        writes_since(self, before)
    }

    #[track_caller]
    fn assert_no_writes<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.writes().len();
        let result = work();
        let writes = writes_since(self, before);
        assert!(writes.is_empty(), "expected no writes, found {writes:?}");
        result
    }

    #[track_caller]
    fn assert_no_writes_or_events<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.writes();
        let result = work();
        assert_eq!(self.writes(), before, "expected no writes, not even an Event");
        result
    }

    #[track_caller]
    fn assert_untouched(&self) {
        let writes = self.writes();
        assert!(writes.is_empty(), "expected no writes or Events, found {writes:?}");
    }

    fn requests_for(&self, name: &str) -> Vec<Value> {
        let mut requests = self.requests();
        requests.retain(|request| request["objectRef"]["name"] == name);
        requests
    }
}

/// The writes after the first `count`, Events aside.
fn writes_since(site: &Site, count: usize) -> Vec<String> {
    let mut writes = site.writes().split_off(count);
    writes.retain(|write| write != EVENT);
    writes
}
