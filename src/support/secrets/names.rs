//! Guesses from a name, of a key, a flag, a header or a parameter, whether its value is a secret.

/// These count anywhere in a name, once its case and its punctuation are gone.
const SECRET_PARTS: [&str; 15] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "appkey",
    "accesskey",
    "accountkey",
    "authkey",
    "licensekey",
    "privatekey",
    "sharedkey",
    "bearer",
    "cookie",
];
/// These count only as the last word, since `authorization-webhook` and `key-size` are ordinary.
const SECRET_LAST_WORDS: [&str; 14] = [
    "key",
    "auth",
    "authorization",
    "credential",
    "credentials",
    "creds",
    "pass",
    "pwd",
    "pw",
    "psk",
    "pat",
    "jwt",
    "sig",
    "signature",
];
/// A name that ends like this says where a secret is or how it is used, or names a key that is public.
const PLAIN_ENDINGS: [&str; 7] = ["file", "path", "dir", "ttl", "strategy", "publickey", "topologykey"];

/// Whether `name` suggests a secret, be it spelt `api_key`, `apiKey`, `API-KEY` or `x.api.key`.
pub fn is_secret_name(name: &str) -> bool {
    // A number tells several of one kind apart, as in `key2`.
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|c| c.is_ascii_alphabetic());
    if PLAIN_ENDINGS.iter().any(|ending| letters.ends_with(ending)) {
        return false;
    }
    let last_word = last_word(name);
    SECRET_PARTS.iter().any(|part| letters.contains(part))
        || SECRET_LAST_WORDS
            .iter()
            .any(|word| last_word.eq_ignore_ascii_case(word))
}

/// A word starts after punctuation, or at a capital that a small letter follows or precedes.
fn last_word(name: &str) -> &str {
    let mut before = name.trim_end_matches(|c: char| c.is_ascii_lowercase());
    if before.len() == name.len() {
        before = name.trim_end_matches(|c: char| c.is_ascii_uppercase());
    } else {
        before = before.strip_suffix(|c: char| c.is_ascii_uppercase()).unwrap_or(before);
    }
    &name[before.len()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_secrets_name_counts() {
        let names = "api_key apiKey ApiKey APIKey APIKEY API_KEY api-key api.key apikey X-Api-Key --api-key api_key_2 \
                     Authorization Proxy-Authorization AWS_SECRET_ACCESS_KEY clientSecret jointoken db_pass DB_PWD \
                     X-Amz-Signature X-Amz-Credential sig SSHKey signingKey example.com/auth Set-Cookie";
        let missed: Vec<&str> = names.split(' ').filter(|name| !is_secret_name(name)).collect();
        assert!(missed.is_empty(), "{missed:?}");
    }

    #[test]
    fn ordinary_names_do_not() {
        let names = "max-pods authorization-mode authentication-token-webhook-cache-ttl tls-private-key-file author \
                     image-credential-provider-config configMapAndSecretChangeDetectionStrategy publicKey bypass \
                     topologyKey kernel.keys.maxkeys monkey keyboard op path";
        let suspected: Vec<&str> = names.split(' ').filter(|name| is_secret_name(name)).collect();
        assert!(suspected.is_empty(), "{suspected:?}");
    }
}
