//! Refuses a pool that would not fit the chart's memory limit, before anything is made of its values.
//!
//! The limits rest on the `sizes` section of the benchmark, which runs the largest pool of each shape.

use serde_json::Value;

use crate::pool::schema;
use crate::yaml::{self, Entries, Node, NodeValue};

/// Each value is held several times over while patches are merged. The weights follow what it then costs.
const MOST_WEIGHT: usize = 120_000;
/// Of a key, and of a single value.
const TEXT_WEIGHT: usize = 3;
const LIST_WEIGHT: usize = 2;
const MAP_WEIGHT: usize = 4;
/// Somewhat more than a template can hold, since not all of a pool's text is rendered.
const MOST_BYTES: usize = 1_250_000;
/// Messages and deletions repeat a value's whole path, which matters only for a longer one than this.
const LONGEST_FREE_PATH: usize = 300;

/// Fails if the part of `values` that the agent reads is over a limit.
pub fn check(values: &Entries) -> Result<(), String> {
    // Most pools fit even with the chart's own keys, and are spared the schema.
    if Size::of(values, &Value::Bool(true)).is_ok() {
        return Ok(());
    }
    Size::of(values, schema::generated()).map(|_| ())
}

#[derive(Default)]
struct Size {
    weight: usize,
    /// As they are written out, with their indentation.
    bytes: usize,
}

/// The keys that lead to a value.
struct Path<'a> {
    keys: Vec<&'a str>,
    depth: usize,
}

impl Size {
    fn of(values: &Entries, schema: &Value) -> Result<Self, String> {
        let mut size = Self::default();
        let root = Path {
            keys: Vec::new(),
            depth: 0,
        };
        size.add_entries(values, schema, &root)?;
        Ok(size)
    }

    fn add_entries(&mut self, entries: &Entries, schema: &Value, path: &Path<'_>) -> Result<(), String> {
        for (key, node) in entries {
            let path = path.child(Some(key));
            self.add(TEXT_WEIGHT, written_length(key), node, &path)?;
            if let Some(schema) = schema::of_entry(schema, key) {
                self.add_node(node, schema, &path)?;
            }
        }
        Ok(())
    }

    fn add_node(&mut self, node: &Node, schema: &Value, path: &Path<'_>) -> Result<(), String> {
        match &node.value {
            NodeValue::Null => self.add(TEXT_WEIGHT, path.length(), node, path),
            NodeValue::Scalar { text, .. } if path.is_patch() => self.add_patch(text, node, path),
            NodeValue::Scalar { text, .. } => {
                let values = if path.may_be_comma_separated() {
                    text.split(',').count()
                } else {
                    1
                };
                self.add(values * TEXT_WEIGHT, path.length() + written_length(text), node, path)
            }
            NodeValue::List(items) => {
                self.add(LIST_WEIGHT, path.length(), node, path)?;
                let item_schema = schema.get("items").unwrap_or(&Value::Bool(true));
                let item_path = path.child(None);
                for item in items {
                    self.add_node(item, item_schema, &item_path)?;
                }
                Ok(())
            }
            NodeValue::Map(entries) => {
                self.add(MAP_WEIGHT, 0, node, path)?;
                self.add_entries(entries, schema, path)
            }
        }
    }

    /// A patch that is written as a string counts as what it holds, or as its text if that is longer.
    fn add_patch(&mut self, text: &str, node: &Node, path: &Path<'_>) -> Result<(), String> {
        let bytes_before = self.bytes;
        self.add(0, written_length(text), node, path)?;
        let bytes_with_text = std::mem::replace(&mut self.bytes, bytes_before);

        let name = format!("{}: talos.patches", node.place);
        let limit = yaml::SizeLimit {
            bytes: MOST_BYTES,
            nodes: MOST_WEIGHT / LIST_WEIGHT,
        };
        match yaml::parse_nodes_within(limit, &name, text, &mut Vec::new()) {
            Ok(documents) => {
                for document in &documents {
                    self.add_node(document, &Value::Bool(true), &path.child(None))?;
                }
            }
            Err(error) if error.is_too_large => return Err(format!("{name}: {}", error.message)),
            // Reading the patch reports this, along with the other mistakes.
            Err(_) => {}
        }
        self.bytes = self.bytes.max(bytes_with_text);
        self.add(TEXT_WEIGHT, 0, node, path)
    }

    fn add(&mut self, weight: usize, bytes: usize, node: &Node, path: &Path<'_>) -> Result<(), String> {
        self.weight += weight;
        self.bytes += bytes;
        let limit = if self.weight > MOST_WEIGHT {
            format!("about {} keys and values", MOST_WEIGHT / TEXT_WEIGHT)
        } else if self.bytes > MOST_BYTES {
            format!("{MOST_BYTES} bytes of text")
        } else {
            return Ok(());
        };
        Err(format!(
            "{}: {}: takes the pool past the limit of {limit}; use fewer or smaller mirrors, labels and patches",
            node.place,
            path.section(),
        ))
    }
}

impl<'a> Path<'a> {
    /// Of a map's entry, or without a key of a list's item.
    fn child(&self, key: Option<&'a str>) -> Self {
        let mut keys = self.keys.clone();
        keys.extend(key);
        Self {
            keys,
            depth: self.depth + 1,
        }
    }

    fn is_patch(&self) -> bool {
        self.keys == ["talos", "patches"] && self.depth == 3
    }

    fn may_be_comma_separated(&self) -> bool {
        self.keys == ["proxy", "noProxy"] || self.keys.contains(&"extraArgs")
    }

    /// The bytes that a value costs for standing here.
    fn length(&self) -> usize {
        let indentation = 2 * self.depth;
        let keys: usize = self.keys.iter().map(|key| key.len()).sum();
        indentation + keys.saturating_sub(LONGEST_FREE_PATH)
    }

    /// Enough of the path to find the place.
    fn section(&self) -> String {
        let keys: Vec<String> = self.keys.iter().take(2).map(|key| format!("{key:.100}")).collect();
        keys.join(".")
    }
}

/// A control character is written as an escape, such as `\x01`.
fn written_length(text: &str) -> usize {
    let escaped = text.chars().filter(|c| c.is_control() && !c.is_ascii_whitespace());
    text.len() + 3 * escaped.count()
}
