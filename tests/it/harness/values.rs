//! Parses YAML, and reads the parts of a parsed value.

use super::*;

/// One YAML or JSON document. As in Talos, `on` and `no` are text.
#[track_caller]
pub fn parse(text: &str) -> Value {
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true }).unwrap()
}

/// The machineconfig that a template holds, as text.
#[track_caller]
pub fn data_of(template: &Value) -> &str {
    template["spec"]["template"]["spec"]["data"].text()
}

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
