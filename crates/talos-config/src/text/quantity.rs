//! Kubernetes quantities and percentages, in integer thousandths.

use std::fmt;
use std::str::FromStr;

/// Kubernetes caps quantities at 2^63, which also keeps our sums from overflowing.
const CAP_IN_MILLI: u128 = 1000 << 63;
const HUNDRED_PERCENT_IN_MILLI: u128 = 100_000;

/// A positive amount of CPU or memory. It prints as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quantity {
    /// As it was written, which is also how it is rendered.
    pub text: String,
    /// Thousandths of a core or a byte. Rounded up, as Kubernetes does, so only [`Quantity::zero`] is zero.
    pub milli: u128,
}

impl Quantity {
    /// What stands for an amount that is not set.
    pub fn zero() -> Self {
        Self {
            text: "0".to_owned(),
            milli: 0,
        }
    }

    /// Whether the kubelet can read the text as an amount. Unlike a pool key, that may be zero.
    pub fn is_well_formed(text: &str) -> bool {
        thousandths(text).is_some()
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match thousandths(text) {
            Some(milli @ 1..CAP_IN_MILLI) => Ok(Self {
                text: text.to_owned(),
                milli,
            }),
            _ => Err("is not a positive quantity; write it like 500m, 2 or 4Gi".to_owned()),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// An eviction threshold: a share of the node's memory, or an amount. It prints as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Threshold {
    /// In percent or in bytes.
    pub amount: Quantity,
    pub is_percentage: bool,
}

impl Threshold {
    /// A whole percentage.
    pub fn percent(percent: u128) -> Self {
        Self::percentage(format!("{percent}%"), percent * 1000)
    }

    fn percentage(text: String, milli: u128) -> Self {
        Self {
            amount: Quantity { text, milli },
            is_percentage: true,
        }
    }

    /// The threshold in thousandths of a byte, on a node with this much memory.
    pub fn milli_of(&self, memory: &Quantity) -> u128 {
        if self.is_percentage {
            memory.milli * self.amount.milli / HUNDRED_PERCENT_IN_MILLI
        } else {
            self.amount.milli
        }
    }
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(number) = text.strip_suffix('%') else {
            return Ok(Self {
                amount: text.parse()?,
                is_percentage: false,
            });
        };
        let has_no_unit = number.chars().all(is_digit_or_point);
        match thousandths(number) {
            Some(milli @ 1..=HUNDRED_PERCENT_IN_MILLI) if has_no_unit => Ok(Self::percentage(text.to_owned(), milli)),
            _ => Err("is not a percentage above 0 and up to 100; write it like 7% or 7.5%".to_owned()),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.amount.fmt(f)
    }
}

fn is_digit_or_point(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

/// The value times 1000, rounded up. `None` if it is malformed or overflows.
fn thousandths(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let suffix_start = text.find(|c| !is_digit_or_point(c)).unwrap_or(text.len());
    let (number, suffix) = text.split_at(suffix_start);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));

    // The point moves into the exponent, so that no float is needed: 1.5 is 15e-1.
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let decimal_places = i32::try_from(fraction.len()).ok()?;
    let (value, exponent) = match binary_factor(suffix) {
        Some(factor) => (digits.checked_mul(factor)?, 0),
        None => (digits, decimal_exponent(suffix)?),
    };
    times_power_of_ten(value, exponent + 3 - decimal_places)
}

fn binary_factor(suffix: &str) -> Option<u128> {
    match suffix {
        "Ki" => Some(1 << 10),
        "Mi" => Some(1 << 20),
        "Gi" => Some(1 << 30),
        "Ti" => Some(1 << 40),
        "Pi" => Some(1 << 50),
        "Ei" => Some(1 << 60),
        _ => None,
    }
}

fn decimal_exponent(suffix: &str) -> Option<i32> {
    match suffix {
        "n" => Some(-9),
        "u" => Some(-6),
        "m" => Some(-3),
        "" => Some(0),
        "k" => Some(3),
        "M" => Some(6),
        "G" => Some(9),
        "T" => Some(12),
        "P" => Some(15),
        "E" => Some(18),
        scientific => {
            let exponent: i8 = scientific.strip_prefix(['e', 'E'])?.parse().ok()?;
            Some(exponent.into())
        }
    }
}

/// Rounds up. `None` if it overflows.
fn times_power_of_ten(value: u128, exponent: i32) -> Option<u128> {
    let scale = 10_u128.checked_pow(exponent.unsigned_abs())?;
    if exponent < 0 {
        Some(value.div_ceil(scale))
    } else {
        value.checked_mul(scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_exact() {
        let rows = [
            ("0.2", 200),
            ("3500m", 3500),
            (".5", 500),
            ("1n", 1),
            ("12G", 12_000_000_000_000),
            ("1.5Gi", 1_610_612_736_000),
            ("1e3", 1_000_000),
            ("1E", 10_u128.pow(21)),
            ("9007199254740993", 9_007_199_254_740_993_000),
        ];
        let mut failures = Vec::new();
        for (text, expected) in rows {
            let milli = text.parse::<Quantity>().map(|quantity| quantity.milli);
            if milli != Ok(expected) {
                failures.push(format!("{text}: expected {expected}, got {milli:?}"));
            }
        }
        assert!(failures.is_empty(), "{failures:#?}");
    }

    #[test]
    fn anything_but_a_positive_quantity_is_refused() {
        let rows = [
            "", "0", "0Mi", "-1", "1GB", "1 Gi", "1K", "Mi", "1.2.3", "1e", "1e99", "9Ei", "5%",
        ];
        let accepted: Vec<&str> = rows
            .into_iter()
            .filter(|text| text.parse::<Quantity>().is_ok())
            .collect();
        assert!(accepted.is_empty(), "accepted {accepted:?}");
    }

    #[test]
    fn a_percentage_lies_above_zero_and_up_to_a_hundred() {
        let rows = ["0%", "0.5%", "100%", "100.1%", "5m%"];
        let accepted: Vec<&str> = rows
            .into_iter()
            .filter(|text| text.parse::<Threshold>().is_ok())
            .collect();
        assert_eq!(accepted, ["0.5%", "100%"]);
    }
}
