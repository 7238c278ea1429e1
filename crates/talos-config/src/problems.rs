//! What is wrong and what to do about it, and a collection of that for one config or file.
//!
//! A key is a path such as `network.nameservers[1]`, and a place is `file:line`.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::rc::Rc;

use crate::yaml::{Node, NodeValue, Place};

/// What to say in place of an unknown key that has no value. A typo makes such a key of a password, or of its end.
pub const KEY_WITHOUT_VALUE: &str = "has an unknown key without a value";
/// The fix for that.
pub const KEY_WITHOUT_VALUE_FIX: &str = "put a space after each colon, and quotes around a value that has a comma";
/// What stands between a key and the next step of its path.
const SEPARATORS: [char; 2] = ['.', '['];

/// How many errors are shown, and how many warnings. More would help nobody.
const MOST_SHOWN: usize = 100;

/// A longer key takes the place of its parent, since it would be repeated in the key of everything under it.
const LONGEST_PLACED_KEY: usize = 200;

/// Something that is wrong or doubtful, and its fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub cause: String,
    /// Empty where the cause's own words hold the fix.
    pub fix: String,
}

impl Problem {
    /// Takes both in lower case and without a full stop, since they are printed as one sentence.
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            fix: fix.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.fix.is_empty() {
            f.write_str(&self.cause)
        } else {
            write!(f, "{}; {}", self.cause, self.fix)
        }
    }
}

/// The errors and warnings so far, in the order in which they were found.
#[derive(Debug, Default)]
pub struct Problems {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// Paths in a config, each with the key that the user gave its value under. The first that fits counts.
    pub keys_of_paths: Vec<(String, String)>,
    places: Rc<HashMap<String, Place>>,
    rejected_keys: BTreeSet<String>,
}

impl Problems {
    /// No problems yet, for the same files.
    pub fn for_same_files(&self) -> Self {
        Self {
            keys_of_paths: self.keys_of_paths.clone(),
            places: Rc::clone(&self.places),
            ..Self::default()
        }
    }

    /// What the user calls this key, or this path in a config.
    pub fn users_key(&self, key: &str) -> String {
        match self.keys_of_paths.iter().find(|(path, _)| is_at_or_under(key, path)) {
            Some((path, users_key)) => format!("{users_key}{}", &key[path.len()..]),
            None => key.to_owned(),
        }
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

    /// Reports a mistake that makes the config or the file invalid.
    pub fn error(&mut self, key: &str, message: impl AsRef<str>) {
        if self.errors.len() < MOST_SHOWN {
            let subject = self.with_place(key);
            let message = message.as_ref();
            self.errors.push(Problem::new(format!("{subject}: {message}"), ""));
        } else if self.errors.len() == MOST_SHOWN {
            self.errors
                .push(Problem::new("further errors are not shown", "correct these first"));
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
            self.warnings.push(Problem::new(format!("{subject}: {problem}"), fix));
        } else if self.warnings.len() == MOST_SHOWN {
            self.warnings
                .push(Problem::new("further warnings are not shown", "attend to these first"));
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
        let key = self.users_key(key);
        let mut nearest = key.as_str();
        loop {
            if let Some(place) = self.places.get(nearest) {
                return format!("{place}: {key}");
            }
            let Some((parent, _)) = nearest.rsplit_once(SEPARATORS) else {
                return key;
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
