//! Searches output for the site's secrets.

use super::*;

/// Asserts that the output holds no secret of the site, plain or in base64, and no panic.
#[track_caller]
pub fn keeps_secrets(site: &Site, mut finished: Finished) -> Finished {
    let mut secrets = vec![PASSWORD, &site.token];
    for authority in [&site.talos_ca, &site.kubernetes_ca] {
        let line_of_key = authority.key.lines().nth(2).unwrap();
        secrets.push(line_of_key);
    }
    for (_, token) in TOKENS {
        // What comes before a token's dot is its public ID.
        let private_part = token.rsplit('.').next().unwrap();
        secrets.extend([token, private_part]);
    }

    for secret in secrets {
        finished = finished.omits(secret).omits(&encode(secret));
    }
    finished.omits("this is a bug")
}
