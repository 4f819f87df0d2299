//! Each item's doctest is named after it. A comment marks the line that a report must give.
//!
#![doc = include_str!("../README.md")]
//!
//! ```
//! let ci = std::env::var_os("CI"); // site: inner
//! assert!(ci.is_none());
//! ```

/// ```
/// #![allow(unused)]
/// # extern crate documented;
///
/// # use std::env;
/// let text = "one
///   two";
/// assert_eq!(text, "one\n  two");
/// let ci = env::var_os("CI"); // site: hidden
/// assert!(ci.is_none()); // site: hidden's panic
/// ```
pub fn hidden() {}

/**
 * Text.
 *
 * ```
 * fn check() {
 *     panic!("always"); // site: starred
 * }
 *
 * fn main() {
 *     check(); // site: starred's caller
 * }
 * ```
 */
pub fn starred() {}

/// Text.
#[inline]
/// ```
/// let number: u8 = "1".parse()?;
/// let ci = std::env::var("CI").unwrap_or_default(); // site: question
/// format!("{number}{ci}").parse::<u8>()?;
/// # Ok::<(), std::num::ParseIntError>(())
/// ```
pub fn question() {}

/// ```
/// use std::{env, fs};
/// assert_eq!((helper::two(), env!("FROM_SCRIPT"), env::args().count()), (2, "yes", 1));
/// assert_eq!(include_str!(concat!(env!("OUT_DIR"), "/made.txt")), "made");
/// assert_eq!(include_str!("../README.md"), fs::read_to_string("README.md").unwrap());
/// assert_eq!(std::thread::current().name(), Some("main"));
/// ```
pub fn surroundings() {}

pub static COUNT: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);

/// ```
/// assert_eq!(documented::COUNT.fetch_add(1, std::sync::atomic::Ordering::SeqCst), 0);
/// ```
pub fn counts() {}

/// ```
/// assert_eq!(documented::COUNT.fetch_add(1, std::sync::atomic::Ordering::SeqCst), 0);
/// std::process::exit(0);
/// ```
pub fn counts_too() {}

/// ```
/// #[used]
/// #[unsafe(link_section = ".init_array")]
/// static EARLY: extern "C" fn() = {
///     extern "C" fn early() {
///         documented::COUNT.store(7, std::sync::atomic::Ordering::SeqCst);
///     }
///     early
/// };
/// assert_eq!(documented::COUNT.load(std::sync::atomic::Ordering::SeqCst), 7);
/// ```
pub fn constructor() {}

/// ```should_panic
/// panic!();
/// ```
pub fn panics() {}

/// ```should_panic
/// let _ = 1;
/// ```
pub fn never_panics() {}

/// ```ignore
/// no code
/// ```
pub fn ignored() {}

/// ```ignore-linux
/// panic!();
/// ```
pub fn ignored_here() {}

/// ```ignore-windows
/// let _ = 1;
/// ```
pub fn ignored_elsewhere() {}

/// ```no_run
/// panic!();
/// ```
pub fn not_run() {}

/// ```compile_fail
/// #![deny(unused_variables)]
/// let unused = 1;
/// ```
pub fn refused() {}

/// ```compile_fail
/// let _ = 1;
/// ```
pub fn not_refused() {}

/// ```test_harness
/// #[test]
/// fn fails() {
///     panic!("in libtest"); // site: harness
/// }
///
/// #[test]
/// #[should_panic]
/// fn panics() {
///     panic!();
/// }
/// ```
pub fn harness() {}

/// ```
/// #[cfg(target_arch = "wasm64")]
/// compile_error!("not for this target");
/// ```
pub fn unbuilt() {}

/// ```standalone_crate
/// assert!(!cfg!(target_arch = "wasm64"));
/// ```
pub fn only_natively() {}

/// ```
/// let _ = 1;
/// ```
#[cfg(not(target_arch = "wasm64"))]
pub fn removed() {}

/// ```
/// documented::extra();
/// ```
#[cfg(feature = "extra")]
pub fn extra() {}
