//! Kubernetes quantities and percentages, in integer thousandths.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quantity {
    pub typed: String,
    /// Rounded up, as Kubernetes does. Never zero.
    pub milli: u128,
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Kubernetes caps quantities at 2^63, which also keeps our sums from overflowing.
        let milli = thousandths(text).filter(|milli| (1..1000 << 63).contains(milli));
        let milli = milli.ok_or("is not a positive quantity; write it like 500m, 2 or 4Gi")?;
        Ok(Self {
            typed: text.to_owned(),
            milli,
        })
    }
}

/// An eviction threshold: a share of the node's memory, or an amount.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Threshold {
    pub amount: Quantity,
    pub is_percentage: bool,
}

impl Threshold {
    const WHOLE: u128 = 100_000;

    pub fn percent(percent: u128) -> Self {
        Self {
            amount: Quantity {
                typed: format!("{percent}%"),
                milli: percent * 1000,
            },
            is_percentage: true,
        }
    }

    pub fn milli_of(&self, memory: &Quantity) -> u128 {
        if self.is_percentage {
            memory.milli * self.amount.milli / Self::WHOLE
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
        let milli =
            thousandths(number).filter(|milli| (1..=Self::WHOLE).contains(milli) && number.chars().all(is_decimal));
        let milli = milli.ok_or("is not a percentage above 0 and up to 100; write it like 7% or 7.5%")?;
        Ok(Self {
            amount: Quantity {
                typed: text.to_owned(),
                milli,
            },
            is_percentage: true,
        })
    }
}

fn is_decimal(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

fn thousandths(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(text.find(|c| !is_decimal(c)).unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .into_iter()
        .zip(1..)
        .find(|(unit, _)| *unit == suffix);
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .into_iter()
        .zip(-3..)
        .find(|(unit, _)| *unit == suffix);
    let (factor, exponent): (u128, i32) = match (binary, decimal) {
        (Some((_, power)), _) => (1024_u128.pow(power), 0),
        (_, Some((_, power))) => (1, power * 3),
        _ => (1, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into()),
    };
    let exponent = exponent + 3 - i32::try_from(fraction.len()).ok()?;
    let (value, scale) = (
        digits.checked_mul(factor)?,
        10_u128.checked_pow(exponent.unsigned_abs())?,
    );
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
        let cases = [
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
        for (text, milli) in cases {
            assert_eq!(text.parse::<Quantity>().unwrap().milli, milli, "{text}");
        }
    }

    #[test]
    fn anything_but_a_positive_quantity_is_refused() {
        for text in [
            "", "0", "0Mi", "-1", "1GB", "1 Gi", "1K", "Mi", "1.2.3", "1e", "1e99", "9Ei", "5%",
        ] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_percentage_lies_above_zero_and_up_to_a_hundred() {
        for (text, valid) in [
            ("0%", false),
            ("0.5%", true),
            ("100%", true),
            ("100.1%", false),
            ("5m%", false),
        ] {
            assert_eq!(text.parse::<Threshold>().is_ok(), valid, "{text}");
        }
    }
}
