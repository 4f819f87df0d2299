//! Parses the values of settings, for both the command line and `ndwasm.toml`.

use crate::reduce::Probability;
use crate::wasm::Mount;
use ndwasm_model::units::{DAY, SECOND};
use std::str::FromStr;
use std::time::Duration;

/// A value, with the text that it was parsed from, so that a printed command can repeat it.
#[derive(Clone, Debug)]
pub struct Typed<T> {
    pub value: T,
    pub text: String,
}

pub fn typed<T>(parse: fn(&str) -> Result<T, String>) -> impl Fn(&str) -> Result<Typed<T>, String> + Clone {
    move |text| Ok(Typed { value: parse(text)?, text: text.to_owned() })
}

fn up_to<T: FromStr + PartialOrd + From<u8> + std::fmt::Display>(text: &str, most: T) -> Result<T, String> {
    let number = text.parse().ok().filter(|number| T::from(1) <= *number && *number <= most);
    number.ok_or_else(|| format!("give a whole number from 1 to {most}"))
}

pub fn positive(text: &str) -> Result<u64, String> {
    text.parse().ok().filter(|number| *number > 0).ok_or_else(|| "give a whole number above 0".to_owned())
}

/// Each worker reserves a stack and room for a guest's memory, so a slip of the finger must not ask for millions.
pub fn jobs(text: &str) -> Result<u16, String> {
    up_to(text, 1024)
}

/// A whole sequence is held in memory, and goes into a token.
pub fn steps(text: &str) -> Result<u32, String> {
    up_to(text, 100_000)
}

/// The worlds of a batch, or the number of batches. The bound keeps their product far from overflow.
pub fn batch(text: &str) -> Result<u64, String> {
    up_to(text, 1_000_000)
}

/// A number and one of `units`, in the smallest unit.
fn amount(text: &str, units: &[(&[&str], u64)]) -> Option<u64> {
    let text = text.trim().to_lowercase().replace('_', "");
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, size) = units.iter().find(|(names, _)| names.contains(&unit))?;
    let amount = number.trim().parse::<f64>().ok()? * *size as f64;
    (0.0..u64::MAX as f64).contains(&amount).then_some(amount.round() as u64)
}

pub fn time(text: &str) -> Result<Duration, String> {
    const UNITS: &[(&[&str], u64)] = &[
        (&["ns"], 1),
        (&["us", "µs"], 1_000),
        (&["ms"], 1_000_000),
        (&["", "s", "sec"], SECOND),
        (&["m", "min"], 60 * SECOND),
        (&["h"], 3_600 * SECOND),
        (&["d"], DAY),
    ];
    let nanos = amount(text, UNITS).ok_or("give a number and a unit, such as 250ms, 30s or 2m")?;
    Ok(Duration::from_nanos(nanos))
}

pub fn timeout(text: &str) -> Result<Duration, String> {
    Some(time(text)?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "give more than zero, such as 30s".to_owned())
}

pub fn probability(text: &str) -> Result<Probability, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let probability =
        number.trim().parse::<f64>().ok().and_then(|share| Probability::at_least(share / whole));
    Ok(probability.ok_or("give a share above 0 and up to 1, such as 0.5 or 50%")?)
}

pub fn percent(text: &str) -> Result<f64, String> {
    let number =
        text.trim().trim_end_matches('%').trim().parse().ok().filter(|it| (0.0..=100.0).contains(it));
    Ok(number.ok_or("give a percentage from 0 to 100, such as 90")?)
}

/// Every unit is a power of 1,024, however it is spelled.
pub fn size(text: &str) -> Result<u64, String> {
    const UNITS: &[(&[&str], u64)] = &[
        (&["", "b"], 1),
        (&["k", "kb", "kib"], 1 << 10),
        (&["m", "mb", "mib"], 1 << 20),
        (&["g", "gb", "gib"], 1 << 30),
        (&["t", "tb", "tib"], 1 << 40),
    ];
    Ok(amount(text, UNITS).ok_or("give a number and a unit, such as 512KiB, 64MiB or 2GiB")?)
}

pub fn stack_size(text: &str) -> Result<u64, String> {
    Some(size(text)?)
        .filter(|size| (1 << 16..=1 << 30).contains(size))
        .ok_or_else(|| "give 64KiB to 1GiB".to_owned())
}

/// Nanoseconds since 1970. A date or time without an offset is in UTC, whatever the host's zone.
pub fn date(text: &str) -> Result<u64, String> {
    // Later worlds add years to this, and the sum must still fit the clock.
    const LAST: u64 = 230 * 365 * DAY;
    let utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    let instant = text.parse::<jiff::Timestamp>().ok().or_else(utc);
    let instant = instant.ok_or("give a date such as 2030-01-31, or a time such as 2030-01-31T23:59:59Z")?;
    let nanos = u64::try_from(instant.as_nanosecond()).ok().filter(|nanos| *nanos < LAST);
    Ok(nanos.ok_or("give a date from 1970 to 2198")?)
}

/// `NAME=VALUE`, or `NAME` for the value that ndwasm itself has.
pub fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        _ if text.is_empty() || text.starts_with('=') => {
            Err("give NAME=VALUE, or NAME to pass yours on".to_owned())
        }
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => match std::env::var(text) {
            Ok(value) => Ok((text.to_owned(), value)),
            Err(error) => Err(format!("{error}; set it, or give {text}=VALUE")),
        },
    }
}

/// `HOST::GUEST`, or `HOST` for both.
pub fn mount(text: &str) -> Result<Mount, String> {
    match text.split_once("::").unwrap_or((text, text)) {
        ("", _) | (_, "") => Err("give HOST or HOST::GUEST, such as ./data::/data".to_owned()),
        (host, guest) => Ok(Mount { host: host.into(), guest: guest.to_owned() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        assert_eq!(time("1.5 s"), Ok(Duration::from_millis(1_500)));
        assert_eq!(time("2"), Ok(Duration::from_secs(2)));
        assert_eq!(size("64MB"), Ok(64 << 20));
        assert_eq!(date("1970-01-02"), Ok(DAY));
        assert_eq!(date("1970-01-02T01:00:01+01:00"), Ok(DAY + SECOND));
        for bad in ["", "-1s", "fast", "1 parsec", "99999999999999999999s"] {
            assert!(time(bad).is_err(), "{bad}");
        }
    }
}
