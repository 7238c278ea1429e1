//! Generates a type's schema, in the one form that the rest of this module reads.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::strings;

/// The schema of `T`, without references, and with every enum of names as a plain `enum`.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(flatten_choices));
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// One variant of an enum.
struct Choice {
    name: String,
    description: String,
}

/// Once a variant has a doc comment, schemars writes its enum as a `oneOf`, and an `Option` of it as an `anyOf`.
///
/// Both become a plain `enum` again. The comments go to `enumDescriptions`, which editors show beside each choice.
fn flatten_choices(schema: &mut Schema) {
    if alternatives(schema.as_value()).is_none() {
        return;
    }
    let Some(choices) = choices_of(schema.as_value()) else {
        return;
    };
    let mut names = Vec::new();
    let mut descriptions = Vec::new();
    for choice in choices {
        names.push(choice.name);
        descriptions.push(choice.description);
    }
    schema.remove("oneOf");
    schema.remove("anyOf");
    schema.insert("type".to_owned(), "string".into());
    schema.insert("enum".to_owned(), names.into());
    schema.insert("enumDescriptions".to_owned(), descriptions.into());
}

fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema["oneOf"].as_array().or(schema["anyOf"].as_array())
}

/// `None` if the schema allows anything but fixed names and null.
fn choices_of(schema: &Value) -> Option<Vec<Choice>> {
    let mut choices = Vec::new();
    if let Some(alternatives) = alternatives(schema) {
        for alternative in alternatives {
            choices.extend(choices_of(alternative)?);
        }
    } else if let Some(name) = schema["const"].as_str() {
        let description = schema["description"].as_str().unwrap_or_default();
        choices.push(Choice {
            name: name.to_owned(),
            description: description.to_owned(),
        });
    } else if schema["type"] == "string" && schema["enum"].is_array() {
        // The variants without a comment stay together.
        for name in strings(&schema["enum"]) {
            choices.push(Choice {
                name: name.to_owned(),
                description: String::new(),
            });
        }
    } else if schema["type"] != "null" {
        return None;
    }
    Some(choices)
}
