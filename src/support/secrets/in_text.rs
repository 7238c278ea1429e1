//! Finds what looks like a credential inside a text: in a URL, in a header, or after a secret's name.
//!
//! Others choose these texts, so the time that it takes grows only with their length.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::MASK;
use super::names::is_secret_name;

/// A credential in a query can have any name, so only these parameters are shown.
const PLAIN_PARAMETERS: [&str; 14] = [
    "ns",
    "namespace",
    "region",
    "version",
    "api-version",
    "arch",
    "os",
    "platform",
    "format",
    "tag",
    "ref",
    "timeout",
    "limit",
    "page",
];
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// What a sentence may put right after a value.
const PUNCTUATION: [char; 7] = [':', ';', ',', ')', '"', '\'', '`'];

/// A password with a slash in it shows as a port that is no port's number.
static URL_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"://(?<login>[^\s/]*|[^\s/:\[]*:(?:\d{0,5}[^\s/\d]|\d{6}|/)\S*)@"));
/// `user:password@`, where no scheme shows that it is a URL's. A key of the pool file may stand before it.
static BARE_LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?<login>[^\s/@.="]*:[^\s/@]*)@(?<digest>sha256:)?"#));
static URL_QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^\s?]*(?<query>\?\S*)"));
/// Base64 ends with `=`, which does not make a name of it.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:(?<name>[^?&=]*)=)?(?<value>=*[^?&=][^?&]*)"));
/// A name, and the sign that gives it a value.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?<slash>/)?(?<name>[\w.-]+)[ "'\\]*[=:]"#));
/// What stands between that sign and the value. The words are those of an `Authorization` header.
static BEFORE_VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[ "'\\]*(?i:bearer |basic |token )?"#));
/// A value that is empty, a switch, or masked already.
static HARMLESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:$|(?:true|false)(?:$|[, &\n])|\*\*\*|<secret(?:$| ))"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.-]+\s"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Replaces each likely credential in one value of a config with what `mask` makes of it.
///
/// Nothing says where a password ends, so what follows a secret's name is hidden to the end of the value.
pub fn mask_in_value(text: &str, mut mask: impl FnMut(&str) -> String) -> String {
    let text = mask_urls(text, &mut mask);
    let assigned = ASSIGNMENT
        .captures_iter(&text)
        .find_map(|found| start_of_secret(&text, &found));
    let start = assigned.into_iter().chain(after_secret_word(&text)).min();
    replace(&text, start.map(|start| start..text.len()), &mut mask)
}

/// Hides each likely credential in a message, and keeps the words around it.
pub fn mask_in_message(text: &str) -> String {
    let mut mask = |_: &str| MASK.to_owned();
    let text = mask_urls(text, &mut mask);
    let logins = BARE_LOGIN
        .captures_iter(&text)
        .filter(|found| found.name("digest").is_none());
    let text = replace(&text, logins.map(|found| range_of(&found, "login")), &mut mask);
    replace(&text, assigned_secrets(&text), &mut mask)
}

/// Whether `text` is a flag such as `--api-key`, whose value is the next word.
pub fn is_secret_flag(text: &str) -> bool {
    let is_name = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    text.starts_with('-') && is_name && is_secret_name(text)
}

/// A switch hides nothing, whatever it is called.
pub fn is_switch(text: &str) -> bool {
    text == "true" || text == "false"
}

/// Masks the login and the query's values of each URL.
fn mask_urls(text: &str, mask: &mut dyn FnMut(&str) -> String) -> String {
    let mut secrets = Vec::new();
    for found in URL_LOGIN.captures_iter(text) {
        secrets.push(range_of(&found, "login"));
    }
    for url in URL_QUERY.captures_iter(text) {
        let query_start = range_of(&url, "query").start;
        for found in PARAMETER.captures_iter(url["query"].trim_end_matches(PUNCTUATION)) {
            let name = found.name("name").map_or("", |name| name.as_str());
            if !PLAIN_PARAMETERS.contains(&name) && !HARMLESS.is_match(&found["value"]) {
                let value = range_of(&found, "value");
                secrets.push(query_start + value.start..query_start + value.end);
            }
        }
    }
    secrets.sort_by_key(|secret| secret.start);
    replace(text, secrets, mask)
}

/// Where the word after a secret's flag starts, or the one after `Bearer`.
fn after_secret_word(text: &str) -> Option<usize> {
    let found = WORD.find_iter(text).find(|found| {
        let word = found.as_str().trim_end();
        let takes_a_secret = is_secret_flag(word) || word.eq_ignore_ascii_case("bearer");
        takes_a_secret && !text[found.end()..].starts_with('-')
    });
    found.map(|found| found.end())
}

/// Where the value of an [`ASSIGNMENT`] starts, if its name is a secret's.
fn start_of_secret(text: &str, found: &Captures<'_>) -> Option<usize> {
    let after_sign = &text[found.get(0)?.end()..];
    // An image's tag or a host's port follows its colon at once.
    let is_tag_or_port =
        found[0].ends_with(':') && is_in_path(found) && after_sign.starts_with(|c: char| c.is_ascii_alphanumeric());
    if is_tag_or_port || !is_secret_name(&found["name"]) {
        return None;
    }
    let value = &after_sign[BEFORE_VALUE.find(after_sign)?.end()..];
    (!HARMLESS.is_match(value)).then_some(text.len() - value.len())
}

/// Whether the name is a host's, an image's or a dotted key's.
fn is_in_path(found: &Captures<'_>) -> bool {
    found.name("slash").is_some() || found["name"].contains('.')
}

/// In a message, a value ends at its closing quote if it has an opening one, and otherwise with its word.
fn assigned_secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut hidden_until = 0;
    for found in ASSIGNMENT.captures_iter(text) {
        let after_sign = &text[found.get(0).map_or(0, |all| all.end())..];
        let Some(start) = start_of_secret(text, &found).filter(|_| !is_prose(&found, after_sign)) else {
            continue;
        };
        let value = &text[start..];
        let length = match text[..start].chars().next_back() {
            Some(quote) if QUOTES.contains(&quote) => value.find([quote, '\n']).unwrap_or(value.len()),
            // The rest of this word is hidden already.
            _ if start < hidden_until => continue,
            _ => {
                let word = value.split(|c: char| c.is_whitespace() || c == '&').next();
                word.unwrap_or_default().trim_end_matches(PUNCTUATION).len()
            }
        };
        hidden_until = hidden_until.max(start + length);
        secrets.push(start..start + length);
    }
    secrets
}

/// The agent's own messages put a colon after a key or a Secret's name, and no secret follows that.
fn is_prose(found: &Captures<'_>, after_sign: &str) -> bool {
    let name = found["name"].to_ascii_lowercase();
    let is_header = (name.ends_with("authorization") || name.starts_with("x-")) && !is_in_path(found);
    let is_json = found[0].ends_with("\":") && after_sign.trim_start().starts_with(['"', '\\']);
    found[0].ends_with(':') && !is_header && !is_json
}

fn range_of(found: &Captures<'_>, group: &str) -> Range<usize> {
    found.name(group).map(|group| group.range()).unwrap_or_default()
}

/// `secrets` are in the order of their starts, and may overlap.
fn replace(
    text: &str,
    secrets: impl IntoIterator<Item = Range<usize>>,
    mask: &mut dyn FnMut(&str) -> String,
) -> String {
    let mut masked = String::new();
    let mut done = 0;
    for secret in secrets {
        let start = secret.start.max(done);
        if start < secret.end {
            masked.push_str(&text[done..start]);
            masked.push_str(&mask(&text[start..secret.end]));
            done = secret.end;
        }
    }
    masked.push_str(&text[done..]);
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is a text with its secrets between « and ».
    #[track_caller]
    fn assert_masks(rows: &[&str], mask: impl Fn(&str) -> String) {
        let mut failures = Vec::new();
        for row in rows {
            let shown: Vec<&str> = row.split(['«', '»']).step_by(2).collect();
            let masked = mask(&row.replace(['«', '»'], ""));
            if masked != shown.join("***") {
                failures.push(format!("{row} became {masked}"));
            }
        }
        assert!(failures.is_empty(), "{failures:#?}");
    }

    const IN_BOTH: [&str; 21] = [
        "https://«bob:p@ss»@proxy:3128/a@b",
        "https://«bob:p/q»@mirror/v2",
        "https://«only-a-token»@mirror",
        "https://mirror/v2?sig=«a%2Fb»&ns=docker.io&k=«c»&insecure=true",
        "https://mirror?X-Amz-Credential=«a/b»&access_token=«c»&region=eu",
        "https://mirror/v2?«YmFyZQ==»",
        "https://mirror/#access_token=«a»",
        "mirror/v2?api_key=«a»",
        "siderolink.api=https://x?jointoken=«d»",
        "Authorization: Bearer «a.b.c»",
        "proxy-authorization:Basic «YTpi»",
        "Authorization=Token «a»",
        "X-Api-Key: «a»",
        "zone=a,API_KEY=«b,c»",
        "https://mirror:5000/v2/@scope/a",
        "https://[fd00::1]:5000/a@b",
        "https://token.example.com:5000/v2",
        "ghcr.io/external-secrets/external-secrets:v1.0",
        "secrets.example.com:5000/kubelet:v1.34.3",
        "ServiceAccountTokenJTI=true,Other=false",
        "é=é é:é ://é?",
    ];

    #[test]
    fn a_value_loses_its_credentials_and_nothing_before_them() {
        let mask = |text: &str| mask_in_value(text, |_| "***".to_owned());
        assert_masks(&IN_BOTH, mask);
        let rows = [
            "api_key: «two words»",
            "api_key = \"«a\"\nmore = 1»",
            r#"{"apiKey": "«a"}»"#,
            "run --api-key «a»",
            "run --use-token --quiet",
            "Bearer «a»",
            "X-Auth-Token:«a»",
        ];
        assert_masks(&rows, mask);
    }

    #[test]
    fn a_message_loses_its_credentials_and_keeps_its_words() {
        assert_masks(&IN_BOTH, mask_in_message);
        let rows = [
            "Get \"https://mirror/?code=«a»\": refused",
            "kubelet.extraArgs.api_key=«a»: is not a flag name",
            "talos.registryConfig.«bob:a»@r.io: is not a host",
            "ghcr.io/a/kubelet:v1.34.3@sha256:00 of ops@example.com",
            r#"token=«a,password="b»« c»" and token=«a,Authorization»: Bearer «d»"#,
            "sent password='«two words»' and failed",
            r#"sent "apiKey": "«a»" and failed"#,
            "kubelet.extraArgs.api_key: is not a flag",
            "nodeLabels.authorization: unknown key",
            "cannot get Secret ns/x-talos-secrets: refused",
            "+  - https://<secret 1>@mirror?sig=<secret 2>&api_key=<secret 3>",
            "+  Authorization: <secret 1>",
        ];
        assert_masks(&rows, mask_in_message);
    }

    #[test]
    fn a_word_is_searched_for_its_end_only_once() {
        let text = "token=".repeat(20_000);
        assert_eq!(assigned_secrets(&text).len(), 1);
        assert_eq!(mask_in_message(&text), "token=***");
        assert_eq!(mask_in_value(&text, |_| "***".to_owned()), "token=***");
    }
}
