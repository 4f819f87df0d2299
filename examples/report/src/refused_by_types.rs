//! Bugs in code that uses the qualifier types. Each is behind a feature, since none compiles.

#[cfg(feature = "map-order")]
pub fn word_counts(text: &str) -> String {
    let mut counts = ndwasm_guest::sources::hash_map::<_, u32>();
    text.split(' ').for_each(|word| *counts.get_or_default(word) += 1);
    counts.iter().map(|entry| format!("{entry:?}\n")).collect()
}

#[cfg(feature = "time-stamp")]
pub fn header(title: &str) -> String {
    format!("{title}, made at {:?}", ndwasm_guest::sources::now())
}

#[cfg(feature = "address")]
pub fn anchor(section: &str) -> String {
    format!("section-{}", ndwasm_guest::sources::address(section))
}
