//! Parses YAML, and reads the parts of a parsed value.

use super::*;

/// Reads a value whose type the test is sure of. Each method panics on any other type.
pub trait Typed {
    /// The text of a string.
    fn text(&self) -> &str;
    /// The items of a list.
    fn items(&self) -> &[Value];
}

impl Typed for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Some(text) = self.as_str() else {
            panic!("{self} is not a string");
        };
        text
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        let Some(items) = self.as_array() else {
            panic!("{self} is not a list");
        };
        items
    }
}
