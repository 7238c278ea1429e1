//! Generates a type's schema, in the one form that the rest of this module reads.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// The schema of `T`, without references, and with every enum of names as a plain `enum`.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(flatten_choices));
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// schemars writes an enum whose variants have doc comments as a `oneOf`. Editors show those from `enumDescriptions`.
fn flatten_choices(schema: &mut Schema) {
    let Some(Value::Array(variants)) = schema.remove("oneOf") else {
        return;
    };
    let of_each = |keyword: &str| -> Value { variants.iter().map(|variant| variant[keyword].clone()).collect() };
    schema.insert("type".to_owned(), "string".into());
    schema.insert("enum".to_owned(), of_each("const"));
    schema.insert("enumDescriptions".to_owned(), of_each("description"));
}
