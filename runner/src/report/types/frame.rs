//! A place in the code of a guest.

use serde::{Deserialize, Serialize};

/// One call on a stack. What the module does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Frame {
    /// Relative to the directory of the build, where it lies inside that.
    pub file: Option<String>,
    /// Counted from one.
    pub line: Option<u32>,
    /// Counted from one, in bytes.
    pub column: Option<u32>,
    /// Without its hash.
    pub function: Option<String>,
    /// Whether it is in the user's own code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own: bool,
}
