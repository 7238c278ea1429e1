//! Remembers what keys and signatures were found to be. Every pool of a cluster asks the same, and P-384 is slow.

use std::cell::RefCell;
use std::collections::HashMap;

use super::sha256_hex;

thread_local! {
    /// By the digests of the certificate, and of the key or issuer that it was tried with.
    static ANSWERS: RefCell<HashMap<[String; 2], Option<bool>>> = RefCell::default();
}

/// What `work_out` says of these two, which it is asked only once.
pub fn answer(certificate: &[u8], other: &[u8], work_out: impl FnOnce() -> Option<bool>) -> Option<bool> {
    let question = [sha256_hex(certificate), sha256_hex(other)];
    ANSWERS.with_borrow_mut(|answers| *answers.entry(question).or_insert_with(work_out))
}
