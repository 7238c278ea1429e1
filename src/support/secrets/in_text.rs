//! Finds what looks like a credential inside a text: in a URL, in a header, or after a secret's name.

use std::ops::Range;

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
/// The word before the credential in an `Authorization` header.
const SCHEMES: [&str; 3] = ["bearer ", "basic ", "token "];
/// How a value starts that has been masked already.
const MASKS: [&str; 2] = [super::MASK, "<secret "];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Replaces each likely credential in one value of a config with what `mask` makes of it.
///
/// Nothing says where a password ends, so what follows a secret's name is hidden to the end of the value.
pub fn mask_in_value(text: &str, mut mask: impl FnMut(&str) -> String) -> String {
    let shown = &text[..start_of_named_secret(text).unwrap_or(text.len())];
    let mut masked = mask_urls(shown, &mut mask);
    if shown.len() < text.len() {
        masked.push_str(&mask(&text[shown.len()..]));
    }
    masked
}

/// Hides each likely credential in a message, and keeps the words around it.
pub fn mask_in_message(text: &str) -> String {
    let text = mask_urls(text, &mut |_| super::MASK.to_owned());
    let text = replace(&text, bare_logins(&text), &mut |_| super::MASK.to_owned());
    let secrets = text.match_indices(['=', ':']).filter_map(|(separator, _)| {
        let start = secret_after(&text, separator)?;
        let is_prose = text[separator..].starts_with(':') && !is_header_or_json(&text, separator);
        (!is_prose).then(|| start..end_in_message(&text, start))
    });
    replace(&text, secrets, &mut |_| super::MASK.to_owned())
}

/// Whether `text` is a flag such as `--api-key`, whose value is the next word.
pub fn is_secret_flag(text: &str) -> bool {
    text.starts_with('-') && text.chars().all(is_name_character) && is_secret_name(text)
}

/// A switch hides nothing, whatever it is called.
pub fn is_switch(text: &str) -> bool {
    text == "true" || text == "false"
}

/// Where the first value starts that its name, or the word `Bearer`, gives away. Those in URLs are left to the URL.
fn start_of_named_secret(text: &str) -> Option<usize> {
    let mut is_in_url = false;
    for (index, character) in text.char_indices() {
        if text[index..].starts_with("://") {
            is_in_url = true;
        } else if character.is_whitespace() {
            is_in_url = false;
            let word = name_before(text, index);
            let takes_a_secret = is_secret_flag(word) || word.eq_ignore_ascii_case("bearer");
            if takes_a_secret && !text[index + character.len_utf8()..].starts_with('-') {
                return Some(index + character.len_utf8());
            }
        } else if character == '=' || character == ':' {
            let is_parameter = is_in_url && text[..index - name_before(text, index).len()].ends_with(['?', '&']);
            let is_port_or_login = is_in_url && character == ':';
            if let Some(start) = secret_after(text, index)
                && !is_parameter
                && !is_port_or_login
            {
                return Some(start);
            }
        }
    }
    None
}

/// Where the value after the `=` or `:` at `separator` starts, if the name before it is a secret's.
fn secret_after(text: &str, separator: usize) -> Option<usize> {
    let name_end = text[..separator].trim_end_matches([' ', '"', '\'', '\\']).len();
    let name = name_before(text, name_end);
    let after = &text[separator + 1..];
    // An image's tag or a host's port follows its colon at once.
    let is_tag_or_port = text[separator..].starts_with(':')
        && after.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (name.contains('.') || text[..name_end - name.len()].ends_with('/'));
    if is_tag_or_port || !is_secret_name(name) {
        return None;
    }
    let value = without_scheme(after.trim_start_matches([' ', '"', '\'', '\\']));
    let first_word = value.split([',', ' ', '&', '\n']).next().unwrap_or_default();
    let is_masked = MASKS.iter().any(|mask| value.starts_with(mask));
    let is_hidden = !value.is_empty() && !is_masked && !is_switch(first_word);
    is_hidden.then_some(text.len() - value.len())
}

fn without_scheme(value: &str) -> &str {
    for scheme in SCHEMES {
        if let Some((start, rest)) = value.split_at_checked(scheme.len())
            && start.eq_ignore_ascii_case(scheme)
        {
            return rest;
        }
    }
    value
}

/// The agent's own messages put a colon after a key or a Secret's name, and no secret follows that.
fn is_header_or_json(text: &str, colon: usize) -> bool {
    let name = name_before(text, colon).to_ascii_lowercase();
    let is_in_path = text[..colon - name.len()].ends_with('/') || name.contains('.');
    let is_header = name.ends_with("authorization") || name.starts_with("x-");
    let is_json = text[..colon].ends_with('"') && text[colon + 1..].trim_start().starts_with(['"', '\\']);
    (is_header && !is_in_path) || is_json
}

/// At the closing quote if the value has an opening one, and otherwise at the end of its word.
fn end_in_message(text: &str, start: usize) -> usize {
    let value = &text[start..];
    let length = match text[..start].chars().next_back() {
        Some(quote) if QUOTES.contains(&quote) => value.find([quote, '\n']).unwrap_or(value.len()),
        _ => first_word(value, &['&']).len(),
    };
    start + length
}

/// Up to a space or one of `stops`, and without the punctuation of the sentence around it.
fn first_word<'a>(text: &'a str, stops: &[char]) -> &'a str {
    let mut words = text.split(|c: char| c.is_whitespace() || stops.contains(&c));
    let word = words.next().unwrap_or_default();
    word.trim_end_matches([':', ';', ',', ')', '"', '\'', '`'])
}

fn name_before(text: &str, end: usize) -> &str {
    let before = text[..end].trim_end_matches(is_name_character);
    &text[before.len()..end]
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}

/// Masks the login and the query's values of each URL.
fn mask_urls(text: &str, mask: &mut dyn FnMut(&str) -> String) -> String {
    let mut parts = text.split("://");
    let mut masked = parts.next().unwrap_or_default().to_owned();
    for after_scheme in parts {
        let url = first_word(after_scheme, &[]);
        let login = login_length(url).map(|length| 0..length);
        let secrets = login.into_iter().chain(query_values(url));
        masked.push_str("://");
        masked.push_str(&replace(after_scheme, secrets, mask));
    }
    masked
}

/// Each `user:password` before an `@`, where no scheme shows that it is a URL's.
fn bare_logins(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('@').filter_map(|(at, _)| {
        let before = text[..at]
            .rsplit(|c: char| c.is_whitespace() || "/@".contains(c))
            .next()?;
        let (user, _password) = before.split_once(':')?;
        let is_image_digest = text[at..].starts_with("@sha256:");
        // The pool file's key may stand before the user.
        let kept = user.rfind(['.', '=', '"']).map_or(0, |end| end + 1);
        (!is_image_digest).then_some(at - before.len() + kept..at)
    })
}

/// `url` is without its scheme.
fn login_length(url: &str) -> Option<usize> {
    let authority = url.split('/').next().unwrap_or_default();
    // A password with a slash in it reads as a port that is no number.
    let after_host = authority.rsplit(']').next().unwrap_or_default();
    let has_odd_port = after_host
        .split_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_err());
    authority.rfind('@').or_else(|| url.rfind('@').filter(|_| has_odd_port))
}

fn query_values(url: &str) -> impl Iterator<Item = Range<usize>> {
    let query_start = url.find('?').unwrap_or(url.len());
    let separators = url[query_start..].match_indices(['?', '&']);
    separators.filter_map(move |(separator, _)| {
        let start = query_start + separator + 1;
        let parameter = url[start..].split(['?', '&']).next().unwrap_or_default();
        // Base64 ends with `=`, which does not make a name of it.
        let named = parameter
            .split_once('=')
            .filter(|(_, value)| !value.trim_matches('=').is_empty());
        let (name, value) = named.unwrap_or(("", parameter));
        let is_masked = MASKS.iter().any(|mask| value.starts_with(mask.trim_end()));
        let is_plain = value.is_empty() || is_masked || is_switch(value) || PLAIN_PARAMETERS.contains(&name);
        let end = start + parameter.len();
        (!is_plain).then_some(end - value.len()..end)
    })
}

/// `secrets` are in the order of their starts, and may overlap.
fn replace(text: &str, secrets: impl Iterator<Item = Range<usize>>, mask: &mut dyn FnMut(&str) -> String) -> String {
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
}
