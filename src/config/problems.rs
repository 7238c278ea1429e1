//! Collects every mistake in a pool file, each with its key and its place.
//!
//! A key is a path such as `network.nameservers[1]`, and a place is `file:line`.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::support::failure::Advice;
use crate::support::yaml::{Node, NodeValue, Place};

/// What stands between a key and the next step of its path.
const SEPARATORS: [char; 2] = ['.', '['];

/// How many errors are shown, and how many warnings. More would help nobody.
const MOST_SHOWN: usize = 100;

/// A longer key takes the place of its parent, since it would be repeated in the key of everything under it.
const LONGEST_PLACED_KEY: usize = 200;

/// Where each key stands. Clones share it.
pub type Places = Rc<HashMap<String, Place>>;

/// The errors and warnings so far, in the order in which they were found.
#[derive(Default)]
pub struct Problems {
    pub errors: Vec<String>,
    pub warnings: Vec<Advice>,
    places: Places,
    rejected_keys: BTreeSet<String>,
}

impl Problems {
    /// No problems yet, for files whose places are known.
    pub fn at(places: Places) -> Self {
        Self {
            places,
            ..Self::default()
        }
    }

    /// The places that have been noted.
    pub fn places(&self) -> Places {
        Rc::clone(&self.places)
    }

    /// Notes where a key stands, for later messages about it or about keys under it.
    pub fn set_place(&mut self, key: &str, place: &Place) {
        if place.is_in_a_file() {
            Rc::make_mut(&mut self.places).insert(key.to_owned(), place.clone());
        }
    }

    /// Notes where each key and item inside `node` stands, which is the value of `key`.
    pub fn set_places_under(&mut self, key: &str, node: &Node) {
        let mut set = |key: String, child: &Node| {
            if key.len() <= LONGEST_PLACED_KEY {
                self.set_place(&key, &child.place);
                self.set_places_under(&key, child);
            }
        };
        match &node.value {
            NodeValue::Map(entries) => {
                for (name, child) in entries {
                    set(format!("{key}.{name}"), child);
                }
            }
            NodeValue::List(items) => {
                for (index, child) in items.iter().enumerate() {
                    set(format!("{key}[{index}]"), child);
                }
            }
            NodeValue::Null | NodeValue::Scalar { .. } => {}
        }
    }

    /// Reports a mistake that makes the pool invalid.
    pub fn error(&mut self, key: &str, message: impl AsRef<str>) {
        if self.errors.len() < MOST_SHOWN {
            let subject = self.with_place(key);
            let message = message.as_ref();
            self.errors.push(format!("{subject}: {message}"));
        } else if self.errors.len() == MOST_SHOWN {
            self.errors
                .push("further errors are not shown; correct these first".to_owned());
        }
    }

    /// Reports a value that had to be dropped.
    pub fn reject(&mut self, key: &str, message: impl AsRef<str>) {
        self.error(key, message);
        if self.errors.len() <= MOST_SHOWN {
            self.rejected_keys.insert(key.to_owned());
        }
    }

    /// Reports something that is allowed, but probably not meant.
    pub fn warn(&mut self, key: &str, problem: &str, fix: &str) {
        if self.warnings.len() < MOST_SHOWN {
            let subject = self.with_place(key);
            self.warnings.push(Advice::new(format!("{subject}: {problem}"), fix));
        } else if self.warnings.len() == MOST_SHOWN {
            self.warnings
                .push(Advice::new("further warnings are not shown", "attend to these first"));
        }
    }

    /// Whether a value at, under or above these keys was dropped, so that a rule across them would only guess.
    pub fn any_rejected(&self, keys: &[&str]) -> bool {
        for key in keys {
            for rejected in &self.rejected_keys {
                if is_at_or_under(rejected, key) || is_at_or_under(key, rejected) {
                    return true;
                }
            }
        }
        false
    }

    /// The key, after its own place or that of its nearest parent.
    fn with_place(&self, key: &str) -> String {
        let mut nearest = key;
        loop {
            if let Some(place) = self.places.get(nearest) {
                return format!("{place}: {key}");
            }
            let Some((parent, _)) = nearest.rsplit_once(SEPARATORS) else {
                return key.to_owned();
            };
            nearest = parent;
        }
    }
}

fn is_at_or_under(key: &str, parent: &str) -> bool {
    let Some(rest) = key.strip_prefix(parent) else {
        return false;
    };
    rest.is_empty() || rest.starts_with(SEPARATORS)
}
