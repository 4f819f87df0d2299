//! Times and sizes in words.

/// Nanoseconds in a second.
pub const SECOND: u64 = 1_000_000_000;
/// Nanoseconds in a day.
pub const DAY: u64 = 86_400 * SECOND;

fn in_largest_unit(amount: u64, units: &[(u64, &str)]) -> String {
    let (size, name) = units.iter().rfind(|(size, _)| amount >= *size).unwrap_or(&units[0]);
    let figure = format!("{:.3}", amount as f64 / *size as f64);
    format!("{} {name}", figure.trim_end_matches('0').trim_end_matches('.'))
}

/// "100 ms", "1.5 s".
pub fn time(nanos: u64) -> String {
    const UNITS: &[(u64, &str)] =
        &[(1, "ns"), (1_000, "µs"), (1_000_000, "ms"), (SECOND, "s"), (3_600 * SECOND, "h"), (DAY, "days")];
    in_largest_unit(nanos, UNITS)
}

/// "64 MiB".
pub fn size(bytes: u64) -> String {
    const UNITS: &[(u64, &str)] =
        &[(1, "B"), (1 << 10, "KiB"), (1 << 20, "MiB"), (1 << 30, "GiB"), (1 << 40, "TiB")];
    in_largest_unit(bytes, UNITS)
}

/// "1 byte", "2 bytes".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_their_zeros_and_lose_their_padding() {
        assert_eq!(time(100_000_000), "100 ms");
        assert_eq!(time(1_500_000_000), "1.5 s");
        assert_eq!(time(0), "0 ns");
        assert_eq!(size(64 << 20), "64 MiB");
    }
}
