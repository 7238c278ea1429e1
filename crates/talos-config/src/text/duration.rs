//! Durations as Go writes them, which is how Talos, the kubelet and kubectl read them.

use std::time::Duration;

/// Go counts nanoseconds in a signed number of 64 bits.
const LONGEST: Duration = Duration::from_nanos(i64::MAX.unsigned_abs());

/// The length of a duration such as `90s` or `-1h30m`, whatever its sign. `None` if Go would refuse it.
pub fn parse(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    let is_of_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut length = Duration::ZERO;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_of_number(c))?);
        let (unit, after) = after.split_at(after.find(is_of_number).unwrap_or(after.len()));
        let seconds = number.parse::<f64>().ok()? * seconds_in(unit)?;
        length = length.checked_add(Duration::try_from_secs_f64(seconds).ok()?)?;
        if after.is_empty() {
            return (length <= LONGEST).then_some(length);
        }
        rest = after;
    }
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ns" => Some(1e-9),
        "us" | "\u{b5}s" | "\u{3bc}s" => Some(1e-6),
        "ms" => Some(1e-3),
        "s" => Some(1.0),
        "m" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use stand::table::assert_rows;

    use super::*;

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
