//! Durations as Go writes them, which is how Talos, the kubelet and kubectl read them.

use std::time::Duration;

/// Go counts nanoseconds in a signed number of 64 bits.
const LONGEST: Duration = Duration::from_nanos(i64::MAX.unsigned_abs());

/// The length of a duration such as `90s` or `-1h30m`, whatever its sign. `None` if Go would refuse it.
pub fn parse(text: &str) -> Option<Duration> {
    let length = Duration::from(text.parse::<kube::core::Duration>().ok()?);
    // kube also takes nothing at all, and a last zero that has no unit.
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_complete = unsigned == "0" || unsigned.ends_with(char::is_alphabetic);
    (is_complete && length <= LONGEST).then_some(length)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::assert_rows;

    #[test]
    fn a_duration_is_what_go_takes() {
        let rows = [
            ("0", Some(0)),
            ("90s", Some(90)),
            ("1.5h", Some(5400)),
            ("30m1h", Some(5400)),
            ("-2m", Some(120)),
            ("1\u{b5}s", Some(0)),
            ("", None),
            ("-", None),
            ("5", None),
            ("1h0", None),
            ("1d", None),
            ("2 minutes", None),
            ("PT2M", None),
            ("3000000h", None),
        ];
        assert_rows(rows.map(|(text, seconds)| (text, parse(text).map(|length| length.as_secs()), seconds)));
    }
}
