//! Makes output the same from run to run, so that it can be compared with a file under `snapshots/`.
//!
//! After a deliberate change, `INSTA_UPDATE=always cargo test --test it -- check:: dry_run::` rewrites them.

use std::cmp::Reverse;

use super::*;

/// The words that come before a value that differs in each run, the value's length, and what stands for it.
const VARYING: [(&str, usize, &str); 5] = [
    ("sha256 ", 64, "[fingerprint]"),
    ("(PEM ", 8, "[digest]"),
    (", expires ", 10, "[date]"),
    ("expires on ", 10, "[date]"),
    ("until ", 10, "[date]"),
];

/// A run's stdout, with placeholders for the site's namespace and address, and for dates and fingerprints.
///
/// `old_address` is the address that the apiserver had before it moved, if it did.
pub fn stable_stdout(site: &Site, finished: &Finished, old_address: Option<&str>) -> String {
    let mut text = finished.stdout.replace(&site.namespace, "[namespace]");

    let address = site.address();
    let mut addresses = vec![(address.as_str(), "[address]")];
    if let Some(old_address) = old_address {
        addresses.push((old_address, "[old address]"));
    }
    // One address can be the start of the other.
    addresses.sort_by_key(|(address, _)| Reverse(address.len()));
    for (address, placeholder) in addresses {
        text = text.replace(address, placeholder);
    }

    for (words, length, placeholder) in VARYING {
        for value in values_after(&text, words, length) {
            text = text.replace(&value, placeholder);
        }
    }
    text
}

/// Each run of `length` hex digits and dashes that follows `words`.
fn values_after(text: &str, words: &str, length: usize) -> Vec<String> {
    let mut values = Vec::new();
    for rest in text.split(words).skip(1) {
        if let Some(value) = rest.get(..length)
            && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        {
            values.push(value.to_owned());
        }
    }
    values
}
