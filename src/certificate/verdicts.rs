//! Remembers what arithmetic on keys came to. It can take milliseconds, and every pool of a cluster asks the same.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::sha256_hex;

thread_local! {
    /// By the digests of the two things that were compared.
    static VERDICTS: RefCell<BTreeMap<[String; 2], Option<bool>>> = RefCell::default();
}

/// What `judge` says of this pair. It must depend on nothing else.
pub fn remembered(pair: [&[u8]; 2], judge: impl FnOnce() -> Option<bool>) -> Option<bool> {
    VERDICTS.with_borrow_mut(|verdicts| *verdicts.entry(pair.map(sha256_hex)).or_insert_with(judge))
}
