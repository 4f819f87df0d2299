/// ```
/// #[macro_use]
/// extern crate member;
/// # fn main() {
/// let async = one!();
/// assert!(std::env::current_dir().unwrap().ends_with("member"));
/// let ci = std::env::var_os("CI"); // site: one
/// assert_eq!(async + ci.iter().count(), 1);
/// # }
/// ```
#[macro_export]
macro_rules! one {
    () => {
        1
    };
}
