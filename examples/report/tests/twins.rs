//! Under `ndwasm check` each `bug_` test is flaky, and no `fixed_` test is.

use ndwasm_guest::observe;
use report::{fixed, refused_by_audit as bug};
use std::path::Path;

const TEXT: &str = "to be or not to be";

macro_rules! observed {
    ($($name:ident: $value:expr,)*) => {$(
        #[test]
        fn $name() {
            let text: String = $value;
            assert!(!text.is_empty());
            observe("text", &text);
        }
    )*};
}

observed! {
    bug_map_order: bug::word_counts(&TEXT.split(' ').map(|word| (word.to_owned(), 1)).collect()),
    bug_time_stamp: bug::header("Report"),
    bug_address: bug::anchor(&TEXT.to_uppercase()),
    bug_variable: bug::footer(),
    bug_listing: bug::file_list(Path::new("src")).unwrap(),
    fixed_map_order: fixed::word_counts(TEXT),
    fixed_time_stamp: fixed::header("Report", "1.0"),
    fixed_address: fixed::anchor(&TEXT.to_uppercase()),
    fixed_variable: fixed::footer(),
    fixed_listing: fixed::file_list(Path::new("src")).unwrap(),
}
