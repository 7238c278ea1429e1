//! Visits every node of a schema, and gives each values that fit it and values that do not.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use talos_config::problems::Problems;

use super::{entries, is_one_error_about};
use crate::pool::file::PoolFile;
use crate::pool::schema::{Shape, generate, scalar, strings, walk};

/// The keywords that the walker enforces, or that constrain nothing. Any other would let a bad value reach serde.
const KNOWN_KEYWORDS: [&str; 18] = [
    "$schema",
    "title",
    "description",
    "default",
    "type",
    "format",
    "enum",
    "enumDescriptions",
    "minimum",
    "maximum",
    "items",
    "properties",
    "additionalProperties",
    "required",
    "x-comma-separated",
    "x-ignored",
    "x-keep-empty",
    "x-open",
];

#[test]
fn every_node_of_the_pool_file_is_handled() {
    let failures = failures_of::<PoolFile>();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn the_visit_reaches_through_lists_and_maps() {
    let schema = generate::schema_of::<PoolFile>();
    let cases = cases_for(&schema, "", &mut Vec::new());
    for key in ["nodeTaints[0].effect", "talos.registryConfig.any.tls.ca"] {
        assert!(cases.iter().any(|case| case.key == key), "{key}");
    }
}

#[test]
fn a_node_that_the_walker_does_not_know_fails_the_visit() {
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Unreadable {
        float: Option<f64>,
        foreign_format: Option<IpAddr>,
        foreign_keyword: Option<char>,
        enum_with_data: Option<Result<u8, u8>>,
    }

    let expected = [
        "float: unknown shape",
        "foreign_format: no example of the format ip",
        "foreign_keyword: unknown keyword minLength",
        "enum_with_data: unknown keyword anyOf",
    ];
    assert_eq!(failures_of::<Unreadable>(), expected);
}

/// A value to try at one node.
struct Case {
    /// The node under test.
    key: String,
    /// The value, inside as many of the node's parents as the visit has returned through.
    value: Value,
    fits: bool,
}

/// One line for each node that is not understood, and for each case that goes wrong.
fn failures_of<T: JsonSchema + DeserializeOwned>() -> Vec<String> {
    let schema = generate::schema_of::<T>();
    let mut failures = Vec::new();
    for case in cases_inside_map(&schema, "", &mut failures) {
        if let Err(why) = try_case::<T>(&case, &schema) {
            failures.push(format!("{}: {} {why}", case.key, case.value));
        }
    }
    failures
}

fn try_case<T: DeserializeOwned>(case: &Case, schema: &Value) -> Result<(), String> {
    let mut problems = Problems::default();
    let given = entries(&case.value.to_string());
    let clean = walk::read_map(&given, schema, "", &mut problems).unwrap_or_default();
    let errors = problems.errors;
    if case.fits && (clean != case.value || !errors.is_empty()) {
        return Err(format!("fits, but gave {clean} and {errors:?}"));
    }
    if !case.fits && !is_one_error_about(&case.key, &errors) {
        return Err(format!("does not fit, but gave {errors:?}"));
    }
    match serde_json::from_value::<T>(clean) {
        Ok(_) => Ok(()),
        Err(error) => Err(format!("would panic: {error}")),
    }
}

/// The cases for this node and for every node under it.
fn cases_for(schema: &Value, key: &str, failures: &mut Vec<String>) -> Vec<Case> {
    let examples = match examples_for(schema) {
        Ok(examples) => examples,
        Err(why) => {
            failures.push(format!("{key}: {why}"));
            return Vec::new();
        }
    };
    let mut cases = Vec::new();
    for (values, fits) in [(examples.fitting, true), (examples.misfitting, false)] {
        for value in values {
            let key = key.to_owned();
            cases.push(Case { key, value, fits });
        }
    }
    match Shape::of(schema) {
        Some(Shape::Map) => cases.extend(cases_inside_map(schema, key, failures)),
        Some(Shape::List) => cases.extend(cases_inside_list(schema, key, failures)),
        _ => {}
    }
    cases
}

fn cases_inside_list(schema: &Value, key: &str, failures: &mut Vec<String>) -> Vec<Case> {
    let mut cases = cases_for(&schema["items"], &format!("{key}[0]"), failures);
    for case in &mut cases {
        case.value = json!([case.value]);
    }
    cases
}

fn cases_inside_map(schema: &Value, key: &str, failures: &mut Vec<String>) -> Vec<Case> {
    let mut children = schema["properties"].as_object().cloned().unwrap_or_default();
    let any_key = &schema["additionalProperties"];
    if !any_key.is_null() && any_key != false {
        children.insert("any".to_owned(), any_key.clone());
    }

    let mut cases = Vec::new();
    for (name, child) in &children {
        for mut case in cases_for(child, &walk::child_key(key, name), failures) {
            let mut map = smallest_map(schema);
            map[name] = case.value;
            case.value = map;
            cases.push(case);
        }
    }
    cases
}

/// A map with only the required keys.
fn smallest_map(schema: &Value) -> Value {
    let mut map = json!({});
    for name in strings(&schema["required"]) {
        if let Ok(mut examples) = examples_for(&schema["properties"][name]) {
            map[name] = examples.fitting.remove(0);
        }
    }
    map
}

/// Values for one node, regardless of the nodes under it.
struct Examples {
    fitting: Vec<Value>,
    misfitting: Vec<Value>,
}

/// Fails for a node that the walker does not fully understand.
fn examples_for(schema: &Value) -> Result<Examples, String> {
    if let Some(keywords) = schema.as_object() {
        for keyword in keywords.keys() {
            if !KNOWN_KEYWORDS.contains(&keyword.as_str()) {
                return Err(format!("unknown keyword {keyword}"));
            }
        }
    }
    let examples = match Shape::of(schema).ok_or("unknown shape")? {
        Shape::FreeForm => Examples {
            fitting: vec![json!("text"), json!(1), json!({"a": [true]})],
            misfitting: Vec::new(),
        },
        Shape::Map => Examples {
            fitting: vec![smallest_map(schema)],
            misfitting: vec![json!("text"), json!([1])],
        },
        Shape::List => Examples {
            fitting: vec![json!([])],
            misfitting: vec![json!({"a": 1})],
        },
        Shape::Boolean => Examples {
            fitting: vec![json!(true), json!(false)],
            misfitting: vec![json!("perhaps"), json!([true])],
        },
        Shape::Integer => integer_examples(schema),
        Shape::Text => text_examples(schema)?,
    };
    Ok(examples)
}

fn integer_examples(schema: &Value) -> Examples {
    let (minimum, maximum) = scalar::integer_bounds(schema);
    let below = (minimum - 1).to_string();
    let above = (maximum + 1).to_string();
    Examples {
        fitting: vec![json!(minimum), json!(maximum)],
        misfitting: vec![json!(below), json!(above), json!(1.5), json!("text"), json!([1])],
    }
}

fn text_examples(schema: &Value) -> Result<Examples, String> {
    let mut misfitting = vec![json!(["text"]), json!({"a": 1})];
    let choices = strings(&schema["enum"]);
    let fitting = if !choices.is_empty() {
        misfitting.push(json!("no such choice"));
        choices.into_iter().map(Value::from).collect()
    } else if let Some(format) = schema["format"].as_str() {
        misfitting.push(json!("no format allows this!"));
        vec![example_of_format(format)?]
    } else {
        vec![json!("any text")]
    };
    Ok(Examples { fitting, misfitting })
}

fn example_of_format(format: &str) -> Result<Value, String> {
    let example = match format {
        "Label" | "ObjectName" | "Domain" | "Host" | "Schematic" | "Word" | "LabelKey" | "LabelValue" => "demo",
        "Address" => "192.0.2.1",
        "Subnet" => "192.0.2.0/24",
        "Amount" => "4Gi",
        "Eviction" => "7%",
        "KubeletVersion" | "TalosVersion" => "v1.13.6",
        "Minor" => "v1.13",
        "Repository" => "registry.example.com/talos",
        "Device" => "/dev/vda",
        "GoDuration" => "1m30s",
        "ProxyUrl" => "http://proxy.example.com:3128",
        "Base64Pem" => return Ok(example_certificate().into()),
        _ => return Err(format!("no example of the format {format}")),
    };
    Ok(example.into())
}

fn example_certificate() -> String {
    let issued = rcgen::generate_simple_self_signed(["example.com".to_owned()]).unwrap();
    issued.cert.pem()
}
