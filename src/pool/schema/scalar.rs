//! Reads one scalar from the text that was written, so that quotes make no difference.

use serde_json::Value;

use super::strings;
use crate::pool::scalars;
use crate::support::secrets;

/// Values that may hold a password or a key, and so are never quoted in an error.
const UNQUOTED_FORMATS: [&str; 2] = ["ProxyUrl", "Base64Pem"];
const LONGEST_QUOTED_VALUE: usize = 100;

/// Fails if the text is not one of the schema's choices, or does not fit its format.
pub fn read_text(key: &str, text: &str, schema: &Value) -> Result<Value, String> {
    let choices = strings(&schema["enum"]);
    if !choices.is_empty() && !choices.contains(&text) {
        let choices = choices.join(", ");
        return Err(refusal(key, text, schema, &format!("is not one of {choices}")));
    }
    match scalars::check(format_of(schema), text) {
        Ok(()) => Ok(text.into()),
        Err(why) => Err(refusal(key, text, schema, &why)),
    }
}

/// Helm reads YAML 1.1, where `yes` and `on` are true. Fails for a word that is neither true nor false there.
pub fn read_boolean(text: &str) -> Result<Value, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Ok(true.into()),
        "false" | "no" | "off" | "n" => Ok(false.into()),
        _ => Err("must be true or false".to_owned()),
    }
}

/// Fails unless the text is a whole number in plain decimal form, within the schema's bounds.
pub fn read_integer(key: &str, text: &str, schema: &Value) -> Result<Value, String> {
    // Helm holds every number as a float, so it takes 6443.0 for 6443.
    let whole = text.strip_suffix(".0").unwrap_or(text);
    if !is_plain_decimal(whole) {
        let why = "is not a plain whole number; write it in decimal digits, without leading zeros";
        return Err(refusal(key, text, schema, why));
    }
    let (minimum, maximum) = integer_bounds(schema);
    if let Ok(number) = whole.parse::<i64>()
        && (minimum..=maximum).contains(&number)
    {
        return Ok(number.into());
    }
    let why = format!("is out of range; use a number from {minimum} to {maximum}");
    Err(refusal(key, text, schema, &why))
}

/// A leading zero is refused, since Helm would read the number as octal and a person as decimal.
fn is_plain_decimal(text: &str) -> bool {
    if text == "0" {
        return true;
    }
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && !digits.starts_with('0') && digits.chars().all(|c| c.is_ascii_digit())
}

/// The smallest and largest integer that the schema allows. It states both for a type of up to 16 bits.
pub fn integer_bounds(schema: &Value) -> (i64, i64) {
    let bound = |keyword: &str| {
        schema[keyword]
            .as_i64()
            .expect("a test visits each integer of the pool file")
    };
    (bound("minimum"), bound("maximum"))
}

fn format_of(schema: &Value) -> &str {
    schema["format"].as_str().unwrap_or_default()
}

/// Puts the value before the reason, unless it is long or might hold a secret.
fn refusal(key: &str, text: &str, schema: &Value, why: &str) -> String {
    // Only the user names a label. A key of ours such as `authSecretName` holds no secret.
    let is_secret_label = key.starts_with("nodeLabels.") && secrets::is_secret_name(key);
    let might_be_secret =
        is_secret_label || UNQUOTED_FORMATS.contains(&format_of(schema)) || secrets::holds_a_credential(text);
    if might_be_secret || text.len() > LONGEST_QUOTED_VALUE {
        format!("the value {why}")
    } else {
        format!("{text:?} {why}")
    }
}
